#include "cpu/pipeline.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace cliffless::cpu {

Pipeline::Pipeline(const InstructionSet& set, const Job& layout, int element_bytes, bool streams)
    : set_(set),
      lookaheads_{Lookahead(layout.a, layout.m, layout.k, element_bytes),
                  Lookahead(layout.b, layout.k, layout.n, element_bytes),
                  Lookahead(layout.c, layout.m, layout.n, element_bytes)},
      c_bytes_(layout.m * layout.n * element_bytes),
      product_bytes_((layout.m + layout.n) * layout.k * element_bytes + c_bytes_),
      is_scattered_(std::ranges::any_of(
          lookaheads_, [&](const Lookahead& x) { return x.is_scattered(layout.count); })) {
  // A turn has to move enough to pay for its own upkeep.
  constexpr std::int64_t min_turn_bytes = 768;
  max_turns_ = ceil_div(layout.count * product_bytes_, min_turn_bytes);
  if (streams) streaming_stores_.emplace(layout.count * c_bytes_);
}

void Pipeline::run(Recipe& recipe, GroupWalker& walker, char* scratch) {
  Drain drain;
  for (Group group = walker.next(); group.count > 0;) {
    const Group upcoming = walker.next();
    // The first group only counts its ticks. On too low a guess, each would fetch too much.
    Traffic traffic = ticks_ > 0 ? plan_traffic(upcoming, drain) : Traffic{};
    if (streaming_stores_)
      group.data[2] = streaming_stores_->open(group.data[2], group.count * c_bytes_);
    recipe.run(group.data, group.count, scratch, &traffic);
    ticks_ = std::max({ticks_, traffic.ticks, std::int64_t{1}});
    if (streaming_stores_) {
      set_.finish_writes(traffic.drain);
      drain = streaming_stores_->close();
    }
    group = upcoming;
  }
  if (streaming_stores_) {
    set_.finish_writes(drain);
    set_.fence_writes();
  }
}

Traffic Pipeline::plan_traffic(const Group& upcoming, const Drain& drain) {
  // Scattered matrices need a turn each.
  const auto surplus = static_cast<std::uint64_t>(is_scattered_ ? 0 : (ticks_ - 1) / max_turns_);
  const auto ticks_per_turn = static_cast<std::int64_t>(std::bit_ceil(surplus + 1));
  const std::int64_t turns = ceil_div(ticks_, ticks_per_turn);

  Traffic traffic{.idle_mask = ticks_per_turn - 1,
                  .fits_first_level = product_bytes_ <= group_bytes,
                  .drain = drain};
  traffic.drain.bytes_per_turn = ceil_div(drain.bytes, turns);
  for (int x = 0; x < (streaming_stores_ ? 2 : 3); ++x) {
    traffic.fetches[x] = lookaheads_[x].start(upcoming.data[x], upcoming.count, turns);
  }
  if (is_scattered_ && upcoming.count > 0) {
    traffic.matrices = upcoming.count;
    traffic.ticks_per_matrix = ticks_ / upcoming.count;
  }
  return traffic;
}

}  // namespace cliffless::cpu
