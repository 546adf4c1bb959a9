// The drop-in's ledger for a terminal. Each function returns whole lines.
#pragma once

#include <string>

#include "dropin/ledger.hpp"

namespace cliffless::report {

/// Which calls were seen, how often, who served them and why.
std::string calls_text(const dropin::Ledger& ledger);

/// The difference and both times for each kind of call that we served.
std::string verifications_text(const dropin::Ledger& ledger);

}  // namespace cliffless::report
