#include "findings/multiprocessor.hpp"

#include <algorithm>
#include <array>

namespace cliffless::findings {
namespace {

constexpr std::int64_t kib = 1024;

// sm, warps, blocks, shared memory, shared memory of a block, barriers
constexpr auto table = std::to_array<Multiprocessor>({
    {50, 64, 32, 64 * kib, 48 * kib},
    {52, 64, 32, 96 * kib, 48 * kib},
    {53, 64, 32, 64 * kib, 48 * kib, std::nullopt, 65536, 32768},
    {60, 64, 32, 64 * kib, 48 * kib},
    {61, 64, 32, 96 * kib, 48 * kib},
    {62, 64, 32, 64 * kib, 48 * kib, std::nullopt, 65536, 32768},
    {70, 64, 32, 96 * kib, 96 * kib},
    {72, 64, 32, 96 * kib, 96 * kib},
    {75, 32, 16, 64 * kib, 64 * kib},
    {80, 64, 32, 164 * kib, 163 * kib},
    {86, 48, 16, 100 * kib, 99 * kib},
    {87, 48, 16, 164 * kib, 163 * kib},
    {88, 48, 16, 100 * kib, 99 * kib},
    {89, 48, 24, 100 * kib, 99 * kib},
    {90, 64, 32, 228 * kib, 227 * kib, 64},
    {100, 64, 32, 228 * kib, 227 * kib, 64},
    {101, 48, 24, 228 * kib, 227 * kib, 24},  // called sm_110 since CUDA 13
    {103, 64, 32, 228 * kib, 227 * kib, 64},
    {110, 48, 24, 228 * kib, 227 * kib, 24},
    {120, 48, 24, 100 * kib, 99 * kib, 24},
    {121, 48, 24, 100 * kib, 99 * kib, 24},
});

}  // namespace

std::span<const Multiprocessor> known_multiprocessors() { return table; }

std::optional<Multiprocessor> multiprocessor_of(int sm) {
  const auto* found = std::ranges::find(table, sm, &Multiprocessor::sm);
  return found == table.end() ? std::nullopt : std::optional(*found);
}

}  // namespace cliffless::findings
