// What the program asks of CUDA, from CUPTI's callbacks.
#pragma once

namespace cliffless::collector {

void start_callbacks();

}  // namespace cliffless::collector
