#include "cli/permute_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "cliffless/permute.h"

namespace cliffless::cli {
namespace {

using bench::PermuteCase;

/// By default they are reversed.
std::vector<std::int32_t> axes_in(const Given& given, std::size_t rank) {
  std::vector<std::int32_t> reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const std::vector<std::int64_t> axes = parse_integers(given, 0);
  if (axes.empty()) return reversed;
  if (!std::ranges::is_permutation(axes, reversed))
    throw std::invalid_argument(fmt::format("--axes must have each of 0 to {} once", rank - 1));
  return {axes.begin(), axes.end()};
}

}  // namespace

std::vector<PermuteCase> permute_cases(const CaseFlags& flags, double bytes) {
  const std::vector<Type> types = parse_types(flags.type, Elements::any);
  std::vector<PermuteCase> cases;
  for (const std::string& text : flags.shape.texts) {
    const std::size_t rank =
        1 + std::ranges::count_if(text, [](char c) { return c == 'x' || c == 'X'; });
    if (rank > CLIFFLESS_MAX_RANK) throw std::invalid_argument("--shape has over 32 axes");
    for (const Sides& shape : parse_sizes({flags.shape.flag, {text}}, rank))
      cases.push_back({Type::f32, shape, axes_in(flags.axes, rank), flags.hot, flags.wait});
  }
  vary(cases, &PermuteCase::type, types);
  if (!cases.empty()) return cases;

  bench::Random random(flags.seed);
  cases.resize(flags.random > 0 ? flags.random : 12, {.hot = flags.hot, .wait = flags.wait});
  for (PermuteCase& x : cases) {
    x.type = random.pick(types, {Type::f32});
    const double elements = std::max(bytes / 2 / size_of(x.type), 8.0);
    const int rank = 3 + static_cast<int>(random.below(std::min(24, std::ilogb(elements)) - 2));
    x.extents = bench::random_extents(random, rank, elements);
    x.axes = bench::random_axes(random, rank);
  }
  return cases;
}

}  // namespace cliffless::cli
