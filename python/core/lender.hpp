// Scratch memory from a framework's caching allocator. Each call has a context of its own, after
// which the library's pool keeps little, and to map much anew takes a millisecond.
#pragma once

#include <exception>

#include "array.hpp"
#include "gil.hpp"

namespace cliffless::python {

/// Made and destroyed with the GIL. It lends without it, on the same thread.
class Lender {
 public:
  /// For a Framework of _frameworks.py.
  Lender(nb::handle framework, int device) : framework_(framework), device_(device) {}

  /// Needs the GIL. It is empty if the framework will not lend now.
  Allocator allocator() {
    if (!nb::cast<bool>(call_python(framework_.attr("can_lend"), device_))) return {};
    const auto lend = [](void* self, std::size_t bytes, Stream /*stream*/) {
      return static_cast<Lender*>(self)->lend(bytes);
    };
    return {lend, [](void*, void*, std::size_t, Stream) {}, this};
  }

  /// What the framework raised, which could not pass through the library.
  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void* lend(std::size_t bytes) noexcept {
    call_python(PyEval_RestoreThread, thread_);
    void* address = nullptr;
    try {
      loan_.reset();
      loan_ = call_python(framework_.attr("lend"), device_, bytes);
      if (!loan_.is_none()) address = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(loan_[1]));
    } catch (...) {
      failure_ = std::current_exception();
    }
    PyEval_SaveThread();
    return address;
  }

  nb::handle framework_;
  int device_;
  PyThreadState* thread_ = PyThreadState_Get();
  nb::object loan_;
  std::exception_ptr failure_;
};

}  // namespace cliffless::python
