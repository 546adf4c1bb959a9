// The timing method, the same for every back end. docs/measuring.md gives the reasons.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>

#include "measure/probe.hpp"

namespace cliffless::measuring {

/// cliffless_work, after its checks.
struct Work {
  std::function<void(std::int64_t copy)> run;
  std::function<void()> prepare = {};
  std::function<void()> check = {};  ///< throws if the result is wrong
  std::span<const cliffless_range> outputs = {};
  std::size_t bytes = 0;
  std::int64_t copies = 1;
  bool hot = false;
  bool wait = false;
  double seconds = 0.1;
};

cliffless_timing time_work(Probe& probe, const Work& work);

/// The median time of work that is repeated as it is: for ceilings.
double steady_seconds(Probe& probe, const std::function<void()>& run, bool wait = false);

template <class Body>
double host_seconds(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace cliffless::measuring
