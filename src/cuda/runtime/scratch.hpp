#pragma once

#include <cstddef>

#include "cliffless/cliffless.h"
#include "cuda/runtime/device.hpp"
#include "cuda/runtime/kept_scratch.hpp"

namespace cliffless::cuda {

/// The most that one of our kernels takes, unless it splits.
inline constexpr std::size_t max_scratch_bytes = std::size_t{24} << 20;

/// How much of `most` a call in this context can get.
std::size_t scratch_limit(const Device& device, const cliffless_context_options& context,
                          std::size_t most = max_scratch_bytes);

/// Device memory for the work that is queued on the context's stream while this object lives.
class Scratch {
 public:
  /// A caller's workspace may hold less than `wanted`: see bytes().
  Scratch(const Device& device, const cliffless_context_options& context, std::size_t wanted);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  const cliffless_context_options& context_;
  KeptScratch* kept_ = nullptr;
  void* data_ = nullptr;
  std::size_t bytes_;
};

}  // namespace cliffless::cuda
