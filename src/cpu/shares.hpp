#pragma once

#include <atomic>
#include <cfenv>
#include <exception>

namespace cliffless::cpu {

/// A call's work, in shares that do not wait for each other.
class Shares {
 public:
  /// body(share) does one.
  template <class Body>
  Shares(int count, const Body& body)
      : count_(count),
        body_(&body),
        call_([](const void* erased, int share) { (*static_cast<const Body*>(erased))(share); }) {
    fegetmode(&float_mode_);
  }

  [[nodiscard]] int count() const { return count_; }

  /// Runs the shares of one member of a team. It rounds and flushes to zero as the caller does, so
  /// that the bits do not depend on which thread takes a share.
  void run(int member, int members) noexcept {
    femode_t own_mode;
    fegetmode(&own_mode);
    fesetmode(&float_mode_);
    try {
      for (int share = member; share < count_; share += members) call_(body_, share);
    } catch (...) {
      if (!has_failed_.test_and_set()) failure_ = std::current_exception();
    }
    fesetmode(&own_mode);
  }

  void throw_if_failed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  int count_;
  const void* body_;
  void (*call_)(const void*, int);
  femode_t float_mode_{};
  std::atomic_flag has_failed_;
  std::exception_ptr failure_;
};

}  // namespace cliffless::cpu
