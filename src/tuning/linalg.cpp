#include "tuning/linalg.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace cliffless::plan {
namespace {

using linalg::Configuration;
using linalg::Operation;

/// Dense, with no addresses yet.
linalg::Problem problem_of(Operation operation, Type type, int side, int columns, double bytes) {
  linalg::Problem x{
      .operation = operation, .type = type, .side = side, .steps = linalg::steps_of(operation)};
  if (operation == Operation::eigh) bytes /= side;  // its work for each byte grows so fast
  const auto count = static_cast<std::int64_t>(bytes / (side * side * size_of(type) + 4 * side));
  x.batch = {.dims = 1, .total = count, .count = {count, 1, 1, 1}};
  const auto dense = [&](std::int64_t rows, std::int64_t cols) {
    static constexpr char somewhere = 0;
    return Operand{
        .data = &somewhere, .row_stride = 1, .col_stride = rows, .batch_stride = {rows * cols}};
  };
  x.a = dense(side, side);
  x.result = dense(side, x.steps.solves() ? columns : side);
  if (x.steps.solves()) {
    x.right_hand_sides = columns;
    x.b = x.result;
  }
  if (operation == Operation::lu_factor || operation == Operation::lu_solve)
    x.pivots = dense(side, 1);
  if (operation == Operation::eigh) x.reals = dense(side, 1);
  return x;
}

std::vector<Configuration> neighbours_of(Configuration centre) {
  std::vector<Configuration> all;
  for (const int step : {-1, 1}) {
    for (std::size_t i = 0; i < centre.digits.size(); ++i)
      all.emplace_back(centre).digits[i] += step;
    // These keep a block's matrices as they are.
    all.emplace_back(centre).digits[Configuration::load] -= step;
    all.back().digits[Configuration::warps] += step;
    all.emplace_back(centre).digits[Configuration::load] -= step;
    all.back().digits[Configuration::share] += step;
    // One column by rows needs a group, and by columns a thread.
    all.emplace_back(centre).digits[Configuration::tile] += step;
    all.back().digits[Configuration::load] -= step;
  }
  std::erase_if(all, [](Configuration x) { return !x.is_valid(); });
  return all;
}

/// Goes on to the best neighbour while that is clearly better.
std::optional<Configuration> descend(const linalg::Problem& problem, const Card& card,
                                     Timer& timer) {
  constexpr double noise = 0.01;
  std::optional<Configuration> best;
  double least = HUGE_VAL;
  std::set<std::tuple<int, int, int, int, int, int>> seen;
  Configuration centre = linalg::usual_configuration(problem);
  do {
    centre = best.value_or(centre);
    std::vector<Configuration> tried = neighbours_of(centre);
    tried.insert(tried.begin(), centre);
    std::vector<linalg::Launch> launches;
    std::erase_if(tried, [&](Configuration one) {
      const auto launch = linalg::launch_of(problem, one, card);
      if (!launch) return true;
      const linalg::Arguments& x = launch->arguments;
      if (!seen.emplace(launch->kernel, launch->threads, x.matrices.value(), x.lanes.value(),
                        x.columns, x.columns_of_group.value())
               .second)
        return true;
      launches.push_back(*launch);
      return false;
    });
    const std::vector<double> times = timer.time(launches);
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (times[i] >= (1 - noise) * least) continue;
      least = times[i];
      best = tried[i];
    }
  } while (best && best != centre);
  return best;
}

}  // namespace

linalg::Configurations tune_linalg(const Card& card, Timer& timer,
                                   const std::function<bool()>& has_time) {
  constexpr double microseconds_to_read = 40;
  const double bytes = std::min<double>(microseconds_to_read * card.rates.bytes_per_microsecond,
                                        0.49 * timer.capacity());
  linalg::Configurations found;
  using enum Operation;
  for (const Type type : {Type::f32, Type::f64, Type::c64, Type::c128}) {
    for (const int side : linalg::class_sides) {
      for (const Operation operation :
           {cholesky, cholesky_solve, lu_factor, lu_solve, solve_triangular, solve, eigh}) {
        for (const int columns : {1, side}) {
          const linalg::Problem problem = problem_of(operation, type, side, columns, bytes);
          if (found.contains(class_of(problem))) continue;
          if (!has_time()) return found;
          if (const auto best = descend(problem, card, timer)) found[class_of(problem)] = *best;
        }
      }
    }
  }
  return found;
}

}  // namespace cliffless::plan
