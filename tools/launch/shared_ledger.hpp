// The launcher's end of the drop-in's ledger.
#pragma once

#include "dropin/ledger.hpp"

namespace cliffless::launch {

/// Makes one that lasts as long as this process, and names it in the environment. It is no file on
/// any disk, and the program inherits no descriptor.
const dropin::Ledger& share_ledger(bool verifies);

}  // namespace cliffless::launch
