// The launcher's end of the drop-in's ledger.
#pragma once

#include "dropin/ledger.hpp"

namespace cliffless::launch {

/// Makes one that lasts as long as this process, and names it in the environment.
const dropin::Ledger& share_ledger(dropin::Purpose purpose);

}  // namespace cliffless::launch
