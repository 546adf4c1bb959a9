#include "bench/gemm_cases.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>
#include <stdexcept>

namespace cliffless::bench {
namespace {

constexpr int longest_random_side = 64;

/// The standard fixes its engines' output, but not its distributions'.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::size_t count) { return static_cast<std::int64_t>(engine_() % count); }

  std::int64_t log_uniform(std::int64_t most) {
    const double fraction = static_cast<double>(engine_() >> 11) * 0x1p-53;
    return std::llround(std::pow(most, fraction));
  }

  template <class T>
  T pick(const std::vector<T>& given, const std::vector<T>& otherwise) {
    const std::vector<T>& values = given.empty() ? otherwise : given;
    return values[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

Shape random_shape(Dice& dice) {
  if (dice.below(4) == 0) {
    const std::int64_t side = 2 + dice.below(longest_random_side - 1);
    return {side, side, side};
  }
  return {dice.log_uniform(longest_random_side), dice.log_uniform(longest_random_side),
          dice.log_uniform(longest_random_side)};
}

GemmCase case_for(const Shape& shape, const GemmRequest& request) {
  return {.m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .pointers = request.pointers,
          .hot = request.hot,
          .wait = request.wait};
}

/// Replaces each case by one for every value.
template <class T>
void vary(std::vector<GemmCase>& cases, T GemmCase::* parameter, const std::vector<T>& values) {
  if (values.empty()) return;
  if (cases.size() * values.size() > max_cases) {
    throw std::invalid_argument(fmt::format("the lists make more than {} cases", max_cases));
  }
  std::vector<GemmCase> varied;
  for (GemmCase one : cases) {
    for (const T& value : values) {
      one.*parameter = value;
      varied.push_back(one);
    }
  }
  cases = std::move(varied);
}

}  // namespace

std::vector<GemmCase> every_combination(const GemmRequest& request) {
  std::vector<GemmCase> cases;
  cases.reserve(request.shapes.size());
  for (const Shape& shape : request.shapes) cases.push_back(case_for(shape, request));
  vary(cases, &GemmCase::type, request.types);
  vary(cases, &GemmCase::batch, request.batches);
  vary(cases, &GemmCase::ops, request.ops);
  vary(cases, &GemmCase::beta, request.betas);
  vary(cases, &GemmCase::pad, request.pads);
  vary(cases, &GemmCase::offset, request.offsets);
  for (GemmCase& one : cases) {
    if (request.batches.empty()) one.size_batch(request.bytes);
  }
  return cases;
}

std::vector<GemmCase> random_cases(const GemmRequest& request, std::size_t count,
                                   std::uint64_t seed) {
  Dice dice(seed);
  std::vector<GemmCase> cases(count);
  for (GemmCase& one : cases) {
    one = case_for(dice.pick(request.shapes, {random_shape(dice)}), request);
    one.type = dice.pick(request.types, {Type::f32, Type::f64, Type::f16, Type::bf16});
    one.ops = dice.pick(request.ops, {"NN", "NT", "TN", "TT"});
    one.beta = dice.pick(request.betas, {0, 0, 0, 0.5});
    one.pad = dice.pick(request.pads, {0});
    one.offset = dice.pick(request.offsets, {0});
    one.size_batch(request.bytes);
    one.batch = dice.pick(request.batches, {one.batch});
  }
  return cases;
}

std::vector<GemmCase> headline_cases(double bytes) {
  std::vector<GemmCase> cases;
  for (const int side : {2, 3, 4, 9, 16, 17, 32, 33, 64})
    cases.push_back({.m = side, .n = side, .k = side});
  cases.insert(cases.end(), {{.m = 3, .n = 3, .k = 3, .ops = "NT"},
                             {.m = 3, .n = 1, .k = 3},
                             {.m = 6, .n = 6, .k = 6, .beta = 1},
                             {.m = 8, .n = 8, .k = 8, .pointers = true},
                             {.type = Type::f64, .m = 6, .n = 6, .k = 6},
                             {.type = Type::f64, .m = 24, .n = 24, .k = 24, .ops = "TN"},
                             {.type = Type::f16, .m = 8, .n = 8, .k = 64},
                             {.type = Type::bf16, .m = 49, .n = 49, .k = 32, .ops = "TN"}});
  for (GemmCase& one : cases) one.size_batch(bytes);
  cases.push_back({.m = 3, .n = 3, .k = 3, .batch = 1000, .hot = true, .wait = true});
  return cases;
}

}  // namespace cliffless::bench
