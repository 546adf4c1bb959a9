// One handle's contexts of our library, which follow the program from stream to stream.
#pragma once

#include <cuda.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "cliffless/cliffless.h"
#include "shape.hpp"

namespace cliffless::dropin {

/// Of the CUDA context in which cuBLAS would work for this thread.
std::optional<unsigned long long> current_context_id();

/// They belong to one CUDA context, which is the current one whenever they are used.
class Contexts {
 public:
  struct Kind {
    bool uses_cublas = false;
    bool borrows = false;  ///< its scratch memory from the lender
  };

  Contexts(unsigned long long context_id, cliffless_allocator lender)
      : context_id_(context_id), lender_(lender) {}

  [[nodiscard]] unsigned long long context_id() const { return context_id_; }

  /// Null if it cannot be had now; failure() then says why.
  const cliffless_context* get(Kind kind, CUstream stream);

  [[nodiscard]] Outcome failure() const { return {Reason::no_library, failure_.c_str()}; }

  /// After a call, by which the new context has reserved what the one that it replaced had.
  void drop_replaced() { replaced_.reset(); }

 private:
  struct Destroy {
    void operator()(cliffless_context* context) const;
  };
  using Owned = std::unique_ptr<cliffless_context, Destroy>;

  struct Slot {
    Owned context;
    CUstream stream = nullptr;
  };

  Owned create(Kind kind, CUstream stream);

  unsigned long long context_id_;
  cliffless_allocator lender_;
  std::array<Slot, 4> slots_;
  Owned replaced_;
  std::string failure_;
  bool is_hopeless_ = false;  ///< as for a card that this build has no code for
};

/// Whether our library, when it asks for cuBLAS, finds the program's own copy.
bool has_our_release_of_cublas();

}  // namespace cliffless::dropin
