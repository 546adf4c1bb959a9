// The drop-in's ledger for a terminal. Each function returns whole lines.
#pragma once

#include <string>

#include "dropin/ledger.hpp"

namespace cliffless::report {

/// As in `cublasSgemm_v2 f32 3x3x3 NN`. This alone is not a whole line.
std::string call_text(const dropin::Shape& shape);

/// Which calls were seen, how often, who served them and why.
std::string calls_text(const dropin::Ledger& ledger);

/// The calls that `cliffless bench --shapes` can repeat, the most frequent first.
std::string shapes_csv(const dropin::Ledger& ledger);

/// The difference and both times for each kind of call that we served.
std::string verifications_text(const dropin::Ledger& ledger);

}  // namespace cliffless::report
