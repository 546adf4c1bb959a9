// How many blocks fit on a multiprocessor at once, and what stops the next one. The toolkit's
// cuda_occupancy.h does the same, but `inspect` is also built where there is no toolkit.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "binary/kernel.hpp"
#include "findings/multiprocessor.hpp"

namespace cliffless::findings {

/// What a block asks for.
struct Block {
  int threads = 0;
  int registers = 0;              ///< of each thread
  std::int64_t shared_bytes = 0;  ///< static and dynamic
  int barriers = 0;
};

Block block_of(const binary::Kernel& kernel, int threads, std::int64_t dynamic_shared_bytes = 0);

/// Whether the kernel's launch bounds let it have blocks of this size.
bool allows(const binary::Kernel& kernel, int threads);

/// Where several limits meet, the first of these is named.
enum class Limiter { warps, blocks, registers, shared_memory, barriers };

std::string_view name_of(Limiter limiter);

struct Occupancy {
  int blocks = 0;  ///< 0 if the launch would fail
  int warps = 0;
  double fraction = 0;  ///< of the most warps that the multiprocessor can hold
  Limiter limiter = Limiter::warps;
};

Occupancy occupancy(const Multiprocessor& multiprocessor, const Block& block);

struct Fit {
  Block block;
  Occupancy occupancy;
};

/// The least change that fits more warps: fewer registers or less shared memory, or failing that
/// another size.
std::optional<Fit> next_step(const Multiprocessor& multiprocessor, const Block& block);

/// The largest of the sizes that the kernel allows and that fit the most warps.
Fit best_block(const Multiprocessor& multiprocessor, const binary::Kernel& kernel,
               std::int64_t dynamic_shared_bytes = 0);

}  // namespace cliffless::findings
