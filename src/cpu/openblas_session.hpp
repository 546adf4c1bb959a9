// Admits threads to OpenBLAS, whose buffers, locks and thread count belong to the whole process.
#pragma once

namespace cliffless::cpu::openblas {

/// Leave for some threads to call gemm(). Each needs one of OpenBLAS's buffers, so a session may
/// get fewer threads than it asks for, or wait for another to end. It throws if there is no memory
/// for any buffer.
class Session {
 public:
  explicit Session(int wanted_threads);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] int threads() const { return threads_; }

 private:
  int threads_ = 0;
};

/// One of a session's threads is inside OpenBLAS. A fork waits for that to end, or the child would
/// inherit held locks and buffers. So does exit, at which OpenBLAS unmaps the buffers.
class Visit {
 public:
  Visit();
  ~Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
};

}  // namespace cliffless::cpu::openblas
