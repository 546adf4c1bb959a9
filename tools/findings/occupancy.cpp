#include "findings/occupancy.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

namespace cliffless::findings {
namespace {

constexpr int unlimited = INT_MAX;
constexpr int register_granule = 8;

template <class T>
constexpr T round_up(T value, T multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

int warps_of(const Block& block) { return round_up(block.threads, warp_size) / warp_size; }

int limit_by_registers(const Multiprocessor& multiprocessor, const Block& block) {
  if (block.registers <= 0) return unlimited;
  if (block.registers > binary::max_thread_registers) return 0;
  const int per_warp = round_up(block.registers, register_granule) * warp_size;
  // A launch is checked as if its warps came in fours, even where there are two schedulers.
  if (per_warp * round_up(warps_of(block), 4) > multiprocessor.block_registers) return 0;
  const int schedulers = multiprocessor.schedulers();
  return multiprocessor.registers / schedulers / per_warp * schedulers / warps_of(block);
}

int limit_by_shared_memory(const Multiprocessor& multiprocessor, const Block& block) {
  if (block.shared_bytes > multiprocessor.block_shared_bytes) return 0;
  const std::int64_t bytes = round_up(block.shared_bytes + multiprocessor.reserved_shared_bytes(),
                                      multiprocessor.shared_granule());
  return bytes <= 0 ? unlimited : static_cast<int>(multiprocessor.shared_bytes / bytes);
}

int limit_by_barriers(const Multiprocessor& multiprocessor, const Block& block) {
  return multiprocessor.barriers && block.barriers > 0 ? *multiprocessor.barriers / block.barriers
                                                       : unlimited;
}

/// Cuts registers and shared memory just enough for so many blocks.
Block slimmed(const Multiprocessor& multiprocessor, Block block, int blocks) {
  while (block.registers > 1 && limit_by_registers(multiprocessor, block) < blocks)
    --block.registers;
  const std::int64_t granule = multiprocessor.shared_granule();
  const std::int64_t share = multiprocessor.shared_bytes / blocks / granule * granule -
                             multiprocessor.reserved_shared_bytes();
  block.shared_bytes = std::min({block.shared_bytes, share, multiprocessor.block_shared_bytes});
  return block;
}

bool is_launchable(int threads) { return threads >= 1 && threads <= max_block_threads; }

}  // namespace

Block block_of(const binary::Kernel& kernel, int threads, std::int64_t dynamic_shared_bytes) {
  return {threads, kernel.registers, kernel.shared_bytes + dynamic_shared_bytes, kernel.barriers};
}

bool allows(const binary::Kernel& kernel, int threads) {
  return (kernel.max_threads == 0 || threads <= kernel.max_threads) &&
         (kernel.required_threads == 0 || threads == kernel.required_threads);
}

std::string_view name_of(Limiter limiter) {
  constexpr std::array names = {"warps", "blocks", "registers", "shared memory", "barriers"};
  return names.at(static_cast<std::size_t>(limiter));
}

Occupancy occupancy(const Multiprocessor& multiprocessor, const Block& block) {
  if (!is_launchable(block.threads)) return {};
  const std::array limits = {multiprocessor.warps / warps_of(block), multiprocessor.blocks,
                             limit_by_registers(multiprocessor, block),
                             limit_by_shared_memory(multiprocessor, block),
                             limit_by_barriers(multiprocessor, block)};
  const auto* tightest = std::ranges::min_element(limits);
  const int warps = *tightest * warps_of(block);
  return {*tightest, warps, static_cast<double>(warps) / multiprocessor.warps,
          static_cast<Limiter>(tightest - limits.begin())};
}

std::optional<Fit> next_step(const Multiprocessor& multiprocessor, const Block& block) {
  const Occupancy now = occupancy(multiprocessor, block);
  if (is_launchable(block.threads)) {
    const Block slimmer = slimmed(multiprocessor, block, now.blocks + 1);
    if (const Occupancy then = occupancy(multiprocessor, slimmer); then.warps > now.warps) {
      return Fit{slimmer, then};
    }
  }
  std::optional<Fit> nearest;
  const auto distance = [&block](const Block& other) {
    return std::abs(std::int64_t{other.threads} - block.threads);
  };
  Block resized = block;
  for (resized.threads = warp_size; is_launchable(resized.threads); resized.threads += warp_size) {
    const Occupancy then = occupancy(multiprocessor, resized);
    if (then.warps > now.warps && (!nearest || distance(resized) < distance(nearest->block))) {
      nearest = {resized, then};
    }
  }
  return nearest;
}

Fit best_block(const Multiprocessor& multiprocessor, const binary::Kernel& kernel,
               std::int64_t dynamic_shared_bytes) {
  const auto fit_at = [&](int threads) {
    const Block block = block_of(kernel, threads, dynamic_shared_bytes);
    return Fit{block, occupancy(multiprocessor, block)};
  };
  if (kernel.required_threads > 0) return fit_at(kernel.required_threads);
  const int largest =
      kernel.max_threads > 0 ? std::min(kernel.max_threads, max_block_threads) : max_block_threads;
  Fit best = fit_at(largest);
  for (int threads = (largest - 1) / warp_size * warp_size; threads > 0; threads -= warp_size) {
    if (const Fit fit = fit_at(threads); fit.occupancy.warps > best.occupancy.warps) best = fit;
  }
  return best;
}

}  // namespace cliffless::findings
