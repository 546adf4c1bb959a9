// Which limit a failed launch broke.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "binary/names.hpp"
#include "explain/rules.hpp"
#include "report/units.hpp"

namespace cliffless::explain {
namespace {

using findings::Finding;
using trace::FailedLaunch;

struct Diagnosis {
  std::string limit;
  std::string remedy;
};

std::optional<Diagnosis> by_error(const FailedLaunch& launch, const KernelProfile& kernel) {
  switch (launch.error) {
    case 209:  // no kernel image
    case 222:  // PTX newer than the driver
      return Diagnosis{
          fmt::format("The program has no code that this sm_{} GPU and its driver can run.",
                      kernel.device.sm),
          fmt::format("Compile with -arch=sm_{}.", kernel.device.sm)};
    case 720:
      return Diagnosis{"All the blocks of a cooperative launch must fit on the GPU at once.",
                       "Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor."};
    case 700:  // an illegal address
    case 702:  // the watchdog
    case 710:  // an assertion
    case 714:  // and so on: other faults in a kernel
    case 715:
    case 716:
    case 717:
    case 718:
    case 719:
      return Diagnosis{"An earlier kernel crashed, and after that every CUDA call fails.",
                       "Find the crash with compute-sanitizer."};
    default: return std::nullopt;
  }
}

std::optional<Diagnosis> by_dimensions(const KernelProfile& kernel) {
  const double threads = volume_of(kernel.block);
  if (threads == 0 || kernel.blocks() == 0) {
    return Diagnosis{"Every dimension of a grid and a block must be at least 1.",
                     "Round the number of blocks up, and skip the launch when there is no work."};
  }
  if (threads > findings::max_block_threads) {
    return Diagnosis{
        fmt::format("A block may have at most 1024 threads, and this has {:.0f}.", threads),
        "Use smaller blocks, such as 256 threads or 16x16, and more of them."};
  }
  if (kernel.block[2] > 64)
    return Diagnosis{"A block's z dimension may be at most 64.", "Put the long side in x."};
  if (kernel.grid[0] > INT32_MAX || std::max(kernel.grid[1], kernel.grid[2]) > 65535) {
    return Diagnosis{"A grid may have at most 65535 blocks in y and in z, and 2147483647 in x.",
                     "Put the long side in x, or have each block loop over several pieces."};
  }
  return std::nullopt;
}

std::optional<Diagnosis> by_resources(const KernelProfile& kernel) {
  const findings::Block& needs = kernel.needs;
  if (kernel.code && !findings::allows(*kernel.code, needs.threads)) {
    return Diagnosis{fmt::format("Its launch bounds are {} threads a block, and this has {}.",
                                 std::max(kernel.code->max_threads, kernel.code->required_threads),
                                 needs.threads),
                     "Make the block and __launch_bounds__ agree."};
  }
  const auto multiprocessor = findings::multiprocessor_of(kernel.device.sm);
  if (!multiprocessor) return std::nullopt;
  if (needs.shared_bytes > multiprocessor->block_shared_bytes) {
    return Diagnosis{
        fmt::format(
            "A block may have at most {} bytes of shared memory on this GPU, and this asks for {}.",
            multiprocessor->block_shared_bytes, needs.shared_bytes),
        "Use smaller tiles."};
  }
  if (findings::occupancy(*multiprocessor, needs).blocks == 0) {
    findings::Block fewer = needs;
    fewer.threads -= fewer.threads % findings::warp_size;
    while (fewer.threads > 0 && findings::occupancy(*multiprocessor, fewer).blocks == 0)
      fewer.threads -= findings::warp_size;
    return Diagnosis{
        fmt::format(
            "With {} registers a thread, a block may have at most {} threads, and this has {}. Its "
            "{} registers are given out eight to a thread, and four warps at a time.",
            needs.registers, fewer.threads, needs.threads, multiprocessor->block_registers),
        fmt::format("Use smaller blocks, or give the kernel __launch_bounds__({}).",
                    needs.threads)};
  }
  if (needs.shared_bytes > 48 << 10) {
    return Diagnosis{fmt::format("A block may have at most 49152 bytes of shared memory unless its "
                                 "kernel opts in to more, and this asks for {}.",
                                 needs.shared_bytes),
                     "Set cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute."};
  }
  return std::nullopt;
}

Diagnosis diagnose(const FailedLaunch& launch, const KernelProfile& kernel) {
  auto found = by_error(launch, kernel);
  // Other errors, such as those of a stream or a capture, say nothing about the configuration.
  const bool is_about_configuration = launch.error == 1 || launch.error == 9 || launch.error == 701;
  if (launch.has_dimensions && is_about_configuration) {
    found = by_dimensions(kernel);
    if (!found) found = by_resources(kernel);
  }
  if (found) return *found;
  const std::string words = binary::printable(launch.drivers_words);
  return {words.empty() ? "CUDA gave no further reason."
                        : fmt::format("The driver says: \"{}\".", words),
          "Look the error up in CUDA's manual."};
}

/// The program's timing of it, if there was one with nothing else in it.
const TimedWork* timing_around(const Profile& profile, const FailedLaunch& launch) {
  const auto& all = profile.timed_work();
  const auto after = std::ranges::lower_bound(
      all, launch.correlation, {}, [](const TimedWork& work) { return work.timing.first; });
  if (after == all.begin()) return nullptr;
  const TimedWork& work = *std::prev(after);
  return launch.correlation < work.timing.last && work.operations == 0 ? &work : nullptr;
}

Finding launch_failed(const Profile& profile, const std::vector<const FailedLaunch*>& alike) {
  const FailedLaunch& launch = *alike.front();
  const KernelProfile kernel = profile.describe({0, launch.configuration});
  std::string evidence =
      alike.size() == 1 ? "Its launch" : fmt::format("{} launches", alike.size());
  if (launch.has_dimensions)
    evidence += fmt::format(" with a grid of {} and blocks of {}", text_of(kernel.grid),
                            text_of(kernel.block));
  evidence += fmt::format(" failed with error {} ({}).", launch.error,
                          binary::printable(launch.error_name));
  if (const TimedWork* work = timing_around(profile, *alike.back())) {
    evidence += fmt::format(" The program timed it all the same, and read {} for no work.",
                            report::format_seconds(trace::to_seconds(work->timing.reading)));
  }
  const auto [limit, remedy] = diagnose(launch, kernel);
  return {
      .id = findings::Id::launch_failed,
      .kernel = kernel.name(),
      .evidence = evidence,
      .cause = limit + " A launch that fails runs nothing, and says nothing unless it is asked.",
      .advice = remedy + " Check cudaGetLastError() after every launch.",
      .figures = {{"launches", alike.size()},
                  {"error", launch.error},
                  {"threads", volume_of(kernel.block)}},
      .lines = profile.sources().of_site(launch.site)};
}

}  // namespace

Findings check_launches(const Profile& profile) {
  std::map<std::pair<trace::Configuration, int>, std::vector<const FailedLaunch*>> kinds;
  for (const auto& launch : profile.all<FailedLaunch>())
    kinds[{launch.configuration, launch.error}].push_back(&launch);
  Findings all;
  for (const auto& [kind, alike] : kinds) all.push_back(launch_failed(profile, alike));
  return all;
}

}  // namespace cliffless::explain
