#include "binary/frame.hpp"

#include <algorithm>
#include <set>

namespace cliffless::binary {
namespace {

// For huge arguments, sin and cos multiply by many digits of 2/π in a small array.
constexpr std::int64_t float_trig_bytes = 32;
constexpr std::int64_t float_trig_loads = 3;
constexpr std::int64_t double_trig_bytes = 40;

/// An array that is reached only through pointers shows in nothing but its size. Anything smaller
/// than this may be a few arguments or results passed by reference.
constexpr std::int64_t least_unseen_array_bytes = 128;

/// A set of a frame's 4-byte words.
class Slots {
 public:
  void add(const LocalAccess& access) {
    for (int byte = 0; byte < access.bytes; byte += 4) words_.insert((access.slot + byte) / 4);
  }
  [[nodiscard]] bool has(const LocalAccess& access) const {
    return words_.contains(access.slot / 4);
  }
  [[nodiscard]] std::int64_t bytes() const { return 4 * std::ssize(words_); }

 private:
  std::set<std::int32_t> words_;
};

bool is_in(const std::vector<CodeRange>& sorted_ranges, std::uint64_t position) {
  const auto after = std::ranges::upper_bound(sorted_ranges, position, {}, &CodeRange::start);
  return after != sorted_ranges.begin() && position - after[-1].start < after[-1].size;
}

/// Where the compiler marks none: accesses to fixed slots that are both written and read back.
/// Other things are used so too, so it takes a further sign: only a spill's reload is a "last use".
std::vector<std::uint64_t> guess_spills(const Frame& frame, const CodeScan& code) {
  const bool has_other_uses = code.float_trig_calls > 0 || frame.has_double_trig ||
                              std::ranges::any_of(code.accesses, &LocalAccess::is_indexed);
  if (std::ranges::none_of(code.accesses, &LocalAccess::is_last_use) &&
      (!frame.is_at_register_cap || has_other_uses)) {
    return {};
  }
  Slots loaded;
  Slots stored;
  for (const LocalAccess& access : code.accesses) {
    if (!access.is_indexed) (access.is_load ? loaded : stored).add(access);
  }
  std::vector<std::uint64_t> positions;
  for (const LocalAccess& access : code.accesses) {
    if (!access.is_indexed && loaded.has(access) && stored.has(access)) {
      positions.push_back(access.position);
    }
  }
  return positions;
}

}  // namespace

LocalMemory explain_frame(Frame frame, const CodeScan& code) {
  const bool guesses = !frame.spills_are_marked && frame.marked_spills.empty();
  if (guesses) frame.marked_spills = guess_spills(frame, code);
  std::ranges::sort(frame.marked_spills);
  std::ranges::sort(frame.library_code, {}, &CodeRange::start);

  LocalMemory local;
  Slots spilled;
  Slots scalars;  // spills, saved registers, and results that come back by reference
  std::int64_t indexed_loads = 0;
  for (const LocalAccess& access : code.accesses) {
    const bool is_spill = std::ranges::binary_search(frame.marked_spills, access.position);
    if (is_spill) {
      (access.is_load ? local.spill_load_bytes : local.spill_store_bytes) += access.bytes;
      spilled.add(access);
    }
    if (is_spill || (access.is_load && !access.is_indexed)) {
      scalars.add(access);
    } else if (access.is_load && !is_in(frame.library_code, access.position)) {
      ++indexed_loads;
    }
  }
  local.spills_are_estimated = guesses && local.spills();

  const std::int64_t own_bytes = frame.bytes - (frame.has_double_trig ? double_trig_bytes : 0);
  const std::int64_t own_loads = indexed_loads - float_trig_loads * code.float_trig_calls;
  const std::int64_t unseen_bytes =
      own_bytes - scalars.bytes() - float_trig_bytes * code.float_trig_calls;
  const bool has_array =
      own_loads > 0 || (unseen_bytes >= least_unseen_array_bytes && !frame.calls_printf);
  // The sine and the cosine of one angle share their digits, but each has its loads.
  const std::int64_t trig_bytes = code.float_trig_calls > 0 ? float_trig_bytes : 0;
  if (has_array && own_bytes > spilled.bytes() + trig_bytes) {
    local.array_bytes = own_bytes - spilled.bytes();
    local.indexed_loads = std::max<std::int64_t>(own_loads, 0);
  }
  return local;
}

}  // namespace cliffless::binary
