#include "bench/transpose_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "bench/combinations.hpp"
#include "bench/random.hpp"

namespace cliffless::bench {
namespace {

std::int64_t at_least_one(double value) { return static_cast<std::int64_t>(std::max(value, 1.0)); }

void complete(TransposeCase& one, const TransposeRequest& request) {
  if (one.in_place && one.rows != one.cols) {
    throw std::invalid_argument(
        fmt::format("--in-place needs square matrices, not {}x{}", one.rows, one.cols));
  }
  if (request.fills && request.batches.empty()) {
    one.batch = at_least_one(request.bytes / 2 / size_of(one.type) / (one.rows + one.pad) /
                             (one.cols + one.pad));
  }
}

}  // namespace

std::string TransposeCase::label() const {
  std::string text = fmt::format("{} {}x{} transpose", name_of(type), rows, cols);
  for (const auto& [name, value, usual] :
       {std::tuple("batch", batch, 1), {"pad", pad, 0}, {"offset", offset, 0}}) {
    if (value != usual) text += fmt::format(" {} {}", name, value);
  }
  return text + (in_place ? " in place" : "") + (hot ? " hot" : "") + (wait ? " wait" : "");
}

std::vector<TransposeCase> every_combination(const TransposeRequest& request) {
  std::vector<TransposeCase> cases(request.shapes.size(), request.common);
  for (std::size_t i = 0; i < cases.size(); ++i)
    std::tie(cases[i].rows, cases[i].cols) = request.shapes[i];
  vary(cases, &TransposeCase::type, request.types);
  vary(cases, &TransposeCase::batch, request.batches);
  vary(cases, &TransposeCase::pad, request.pads);
  vary(cases, &TransposeCase::offset, request.offsets);
  for (TransposeCase& one : cases) complete(one, request);
  return cases;
}

std::vector<TransposeCase> random_cases(const TransposeRequest& request, std::size_t count,
                                        std::uint64_t seed) {
  Random random(seed);
  std::vector<TransposeCase> cases(count, request.common);
  for (TransposeCase& one : cases) {
    one.type = random.pick(request.types, {Type::f32, Type::f64});
    one.batch = random.pick(request.batches, {1});
    one.pad = random.pick(request.pads, {0});
    one.offset = random.pick(request.offsets, {0});
    const double elements = std::max(request.bytes / 2 / size_of(one.type) / one.batch, 4.0);
    const std::int64_t shorter =
        random.log_uniform(one.in_place ? std::sqrt(elements) / 2 : 2, std::sqrt(elements));
    const std::int64_t longer =
        one.in_place ? shorter : at_least_one(elements / (shorter + one.pad));
    std::tie(one.rows, one.cols) =
        random.pick(request.shapes, {{shorter, longer}, {longer, shorter}});
    if (!request.shapes.empty()) complete(one, request);
  }
  return cases;
}

}  // namespace cliffless::bench
