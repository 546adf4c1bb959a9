#pragma once

#include <vector>

#include "binary/bytes.hpp"
#include "binary/kernel.hpp"

namespace cliffless::binary {

/// The kernels of a cubin. The result does not refer to the bytes. Throws BadFile.
std::vector<Kernel> read_cubin(Bytes cubin);

}  // namespace cliffless::binary
