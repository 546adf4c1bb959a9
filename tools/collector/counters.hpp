// The hardware's counters for one launch, through CUPTI's Range Profiler.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "collector/libraries.hpp"

namespace cliffless::collector {

struct Chip;

/// For each new context, before it runs anything.
void prepare_counters(CUcontext context, std::uint32_t device);

/// While one exists, the next launch in the context is replayed until every counter has been read,
/// with the device's memory put back each time. Only one may exist at a time.
class CounterSession {
 public:
  CounterSession(CUcontext context, std::uint32_t device);
  ~CounterSession();
  CounterSession(const CounterSession&) = delete;
  CounterSession& operator=(const CounterSession&) = delete;

  /// After the launch: each metric that the card has, and its value.
  std::vector<std::pair<const char*, double>> finish();

 private:
  struct Disable {
    void operator()(CUpti_RangeProfiler_Object* profiler) const;
  };

  void stop();

  Chip& chip_;
  std::vector<std::uint8_t> data_;
  std::unique_ptr<CUpti_RangeProfiler_Object, Disable> profiler_;
  bool is_running_ = false;
};

/// A sentence for a session that could not start.
std::string why_no_counters(const std::exception& error);

}  // namespace cliffless::collector
