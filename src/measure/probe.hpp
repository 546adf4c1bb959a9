// What measuring needs from a back end.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "cliffless/measure.h"

namespace cliffless::measuring {

using Memory = std::unique_ptr<char, void (*)(char*)>;

struct Sample {
  double seconds = 0;
  bool host_time = false;        ///< the device waited for the host along the way
  double seconds_elsewhere = 0;  ///< that the device stayed busy after the stream had finished
};

/// Made for one measurement, and used by one thread.
class Probe {
 public:
  virtual ~Probe() = default;

  [[nodiscard]] virtual bool is_asynchronous() const = 0;
  [[nodiscard]] virtual cliffless_device_info describe() const = 0;
  [[nodiscard]] virtual std::size_t cache_bytes() const = 0;

  virtual Memory allocate(std::size_t bytes) = 0;
  virtual void fill(void* data, int byte, std::size_t bytes) = 0;
  virtual void evict_cache() = 0;
  virtual void launch_nothing() = 0;

  /// Waits for the context's stream.
  virtual void wait() = 0;
  /// Waits for the whole device.
  virtual void finish() = 0;

  /// The time that the device spends on what `calls` queues.
  virtual Sample time_on_device(const std::function<void()>& calls) = 0;

  /// Sets the ceilings that a large product does not give.
  virtual void measure_own_ceilings(cliffless_ceilings& ceilings) = 0;
  virtual cliffless_transfers measure_transfers() = 0;
};

std::unique_ptr<Probe> make_cpu_probe(int threads);

}  // namespace cliffless::measuring
