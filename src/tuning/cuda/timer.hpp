#pragma once

#include <memory>

#include "core/device.hpp"
#include "tuning/timer.hpp"

namespace cliffless::cuda {

/// For one thread, on which the queue's CUDA context is current.
std::unique_ptr<plan::Timer> make_timer(const Queue& queue);

}  // namespace cliffless::cuda
