#pragma once

#include <set>
#include <string>
#include <vector>

#include "binary/bytes.hpp"
#include "binary/kernel.hpp"

namespace cliffless::binary {

/// The kernels of a cubin. The result does not refer to the bytes. Throws BadFile.
std::vector<Kernel> read_cubin(Bytes cubin);

/// Of those, the ones with these symbols, and with their instruction mix, which is slower to find.
std::vector<Kernel> read_kernels_in_full(Bytes cubin, const std::set<std::string>& symbols);

}  // namespace cliffless::binary
