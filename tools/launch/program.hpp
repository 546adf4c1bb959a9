// Runs another program as if we were not there.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace cliffless::launch {

/// The program takes this process's place. If it cannot, this says why and exits as a shell would.
[[noreturn]] void become(std::span<const std::string> program);

/// Runs the program as a child that gets our signals, calls `afterwards` with its wait status,
/// and ends as it ended.
[[noreturn]] void supervise(std::span<const std::string> program,
                            const std::function<void(int)>& afterwards);

}  // namespace cliffless::launch
