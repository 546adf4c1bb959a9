#include "bench/linalg_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "bench/combinations.hpp"
#include "bench/random.hpp"

namespace cliffless::bench {
namespace {

using linalg::Operation;
using enum linalg::Operation;

const std::vector<std::int64_t> usual_rhs = {1, LinalgRequest::as_many_as_rows};

std::vector<Operation> operations_in(const LinalgRequest& request) {
  std::vector<Operation> all = request.operations;
  for (std::size_t i = 0; i < linalg::operation_names.size() && request.operations.empty(); ++i)
    all.push_back(static_cast<Operation>(i));
  return all;
}

void complete(LinalgCase& x, const LinalgRequest& request) {
  if (x.side > linalg::max_side)
    throw std::invalid_argument(
        fmt::format("a side is at most {}, not {}", linalg::max_side, x.side));
  if (x.rhs == LinalgRequest::as_many_as_rows) x.rhs = x.side;
  if (!x.takes_b()) x.rhs = 0;
  x.values_only &= x.operation == eigh;
  if (!request.batches.empty()) return;
  const double each = 1.0 * (x.side + x.pad) * std::max(x.side, x.rhs) * size_of(x.type);
  x.batch = static_cast<std::int64_t>(std::max(request.bytes / each, 1.0));
}

}  // namespace

bool LinalgCase::is(std::initializer_list<Operation> some) const {
  return std::ranges::count(some, operation) > 0;
}
bool LinalgCase::takes_b() const { return is({cholesky_solve, lu_solve, solve_triangular, solve}); }
bool LinalgCase::takes_factors() const {
  return is({cholesky_solve, lu_solve, lu_inv, solve_triangular});
}
bool LinalgCase::is_determinant() const { return is({det, slogdet}); }

double LinalgCase::bytes_moved() const {
  const double n = side;
  double results = is_determinant() ? 1 : n * result_columns();
  if (values_only) results = 0;
  const double reals = operation == eigh ? n : 1.0 * (operation == slogdet);
  const double integers =
      (is({lu_factor, lu_solve, lu_inv}) ? n : 0) + !(takes_b() || is_determinant());
  const double addresses = pointers ? 2 + takes_b() : 0;
  return batch * ((n * n + n * rhs + results) * size_of(type) + reals * size_of(real_of(type)) +
                  4 * integers + 8 * addresses);
}

double LinalgCase::operations() const {
  const double n = side;
  double cubes = is({lu_factor, solve, inv, det, slogdet}) ? 2.0 / 3 : 0;
  if (operation == cholesky) cubes = 1.0 / 3;
  if (is({inv, lu_inv})) cubes += 4.0 / 3;
  if (operation == eigh) cubes = values_only ? 4.0 / 3 : 9;
  const double triangles = operation == solve_triangular ? 1 : 2;
  return batch * n * n * (cubes * n + triangles * rhs) * (is_complex(type) ? 4 : 1);
}

std::string LinalgCase::label() const {
  std::string text = fmt::format("{} {} {}", name_of(type), side, name_of(operation));
  for (const auto& [name, value, usual] :
       {std::tuple("rhs", rhs, 0), {"batch", batch, 1}, {"pad", pad, 0}, {"offset", offset, 0}}) {
    if (value != usual) text += fmt::format(" {} {}", name, value);
  }
  return text + (values_only ? " values" : "") + (pointers ? " pointers" : "") +
         (hot ? " hot" : "") + (wait ? " wait" : "");
}

std::vector<LinalgCase> every_combination(const LinalgRequest& request) {
  std::vector cases = {request.common};
  vary(cases, &LinalgCase::operation, operations_in(request));
  vary(cases, &LinalgCase::side,
       request.sides.empty() ? std::vector<std::int64_t>{3, 6, 12, 32} : request.sides);
  vary(cases, &LinalgCase::rhs, request.rhs.empty() ? usual_rhs : request.rhs);
  vary(cases, &LinalgCase::type, request.types);
  vary(cases, &LinalgCase::batch, request.batches);
  vary(cases, &LinalgCase::pad, request.pads);
  vary(cases, &LinalgCase::offset, request.offsets);
  for (LinalgCase& one : cases) complete(one, request);
  std::set<std::string> labels;
  std::erase_if(cases,
                [&labels](const LinalgCase& one) { return !labels.insert(one.label()).second; });
  return cases;
}

std::vector<LinalgCase> random_cases(const LinalgRequest& request, std::size_t count,
                                     std::uint64_t seed) {
  Random random(seed);
  const std::vector<Operation> operations = operations_in(request);
  std::vector<LinalgCase> cases(count, request.common);
  for (LinalgCase& one : cases) {
    one.operation = random.pick(operations, {});
    one.type = random.pick(request.types, {Type::f32, Type::f64});
    one.side = random.pick(request.sides, {random.log_uniform(2, one.operation == eigh ? 32 : 64)});
    one.rhs = random.pick(request.rhs, usual_rhs);
    one.batch = random.pick(request.batches, {1});
    one.pad = random.pick(request.pads, {0});
    one.offset = random.pick(request.offsets, {0});
    complete(one, request);
  }
  return cases;
}

}  // namespace cliffless::bench
