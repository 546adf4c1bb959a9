#include "numbers/powmod_batch.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include "cliffless/powmod.hpp"

namespace cliffless::numbers {
namespace {

/// Time follows the modulus's width, so that goes in steps of at most a quarter. The other widths
/// mostly cost memory, and go in powers of two.
std::pair<std::size_t, std::size_t> width_class(const PowmodItem& item) {
  const std::size_t limbs = item.modulus.size();
  const std::size_t step = std::max<std::size_t>(std::bit_floor(limbs) / 4, 4);
  const std::size_t rounded = (limbs + step - 1) / step * step;
  return {rounded, std::bit_ceil(std::max({item.base.size(), item.exponent.size(), rounded}))};
}

/// One operand of a group, padded to one width. Where all items agree it is one shared number,
/// which the library has faster ways for.
class Column {
 public:
  Column(std::span<const PowmodItem> items, std::span<const std::size_t> group,
         Limbs PowmodItem::* operand) {
    const auto number = [&](std::size_t index) -> const Limbs& { return items[index].*operand; };
    const auto is_as_first = [&](std::size_t index) { return number(index) == number(group[0]); };
    const auto distinct = std::ranges::all_of(group, is_as_first) ? group.first(1) : group;
    count_ = std::ssize(distinct);
    for (const std::size_t index : distinct) width_ = std::max(width_, std::ssize(number(index)));
    limbs_.resize(count_ * width_);
    for (std::int64_t i = 0; i < count_; ++i)
      std::ranges::copy(number(distinct[i]), limbs_.begin() + i * width_);
  }

  [[nodiscard]] std::int64_t width() const { return width_; }
  [[nodiscard]] auto view() const { return integers(limbs_.data(), width_).batched(count_); }

 private:
  std::int64_t count_ = 0;
  std::int64_t width_ = 0;
  Limbs limbs_;
};

Integers<std::uint32_t> rows_of(Limbs& limbs, std::int64_t width) {
  return integers(limbs.data(), width).batched(std::ssize(limbs) / width);
}

/// Those of the group with negative exponents. Inverting last keeps a shared base shared. Returns
/// the first item that has no inverse, or else the end.
std::size_t invert_powers(const Context& context, std::span<const PowmodItem> items,
                          std::vector<std::size_t> group, std::vector<Limbs>& powers) {
  std::erase_if(group, [&](std::size_t index) { return !items[index].is_exponent_negative; });
  if (group.empty()) return items.size();
  const std::int64_t width = std::ssize(powers[group[0]]);
  Limbs all;
  for (const std::size_t index : group)
    all.insert(all.end(), powers[index].begin(), powers[index].end());
  std::int64_t status = -1;
  invmod(context, rows_of(all, width), Column(items, group, &PowmodItem::modulus).view(),
         rows_of(all, width), {&status});
  for (std::int64_t i = 0; i < std::ssize(group); ++i)
    std::copy_n(all.begin() + i * width, width, powers[group[i]].begin());
  return status < 0 ? items.size() : group[status];
}

}  // namespace

std::vector<std::vector<std::size_t>> group_by_width(std::span<const PowmodItem> items) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> by_class;
  for (std::size_t index = 0; index < items.size(); ++index)
    by_class[width_class(items[index])].push_back(index);
  std::vector<std::vector<std::size_t>> groups;
  groups.reserve(by_class.size());
  for (auto& [width, group] : by_class) groups.push_back(std::move(group));
  return groups;
}

std::vector<Limbs> powers_of(const Context& context, std::span<const PowmodItem> items) {
  std::vector<Limbs> results(items.size());
  std::size_t answered = items.size();
  for (const auto& group : group_by_width(items)) {
    const Column base(items, group, &PowmodItem::base);
    const Column exponent(items, group, &PowmodItem::exponent);
    const Column modulus(items, group, &PowmodItem::modulus);
    const std::int64_t width = modulus.width();
    Limbs powers(group.size() * width);
    powmod(context, base.view(), exponent.view(), modulus.view(), rows_of(powers, width));
    for (std::int64_t i = 0; i < std::ssize(group); ++i)
      results[group[i]].assign(powers.begin() + i * width, powers.begin() + (i + 1) * width);
    answered = std::min(answered, invert_powers(context, items, group, results));
  }
  results.resize(answered);
  return results;
}

}  // namespace cliffless::numbers
