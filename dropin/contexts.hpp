// A thread's contexts of our library, which follow the program from stream to stream.
#pragma once

#include <cuda.h>

#include <memory>
#include <optional>
#include <string>

#include "cliffless/cliffless.h"
#include "shape.hpp"

namespace cliffless::dropin {

class Contexts {
 public:
  /// To a stream of the current CUDA context. Unless it returns why it cannot, the others work.
  std::optional<Outcome> move_to(CUstream stream);

  [[nodiscard]] const cliffless_context* without_cublas() const { return without_cublas_.get(); }

  /// Null unless the library can use the cuBLAS that the program has loaded.
  const cliffless_context* with_cublas();

 private:
  struct Destroy {
    void operator()(cliffless_context* context) const;
  };
  using Owned = std::unique_ptr<cliffless_context, Destroy>;

  [[nodiscard]] Owned create(bool may_use_cublas) const;

  Owned without_cublas_;
  Owned with_cublas_;
  unsigned long long context_id_ = 0;
  CUstream stream_ = nullptr;
  std::optional<unsigned long long> unusable_id_;  // such as a card that this build has no code for
  std::string failure_;
};

}  // namespace cliffless::dropin
