#include "bench/gemm_cases.hpp"

#include <algorithm>

#include "bench/combinations.hpp"
#include "bench/dice.hpp"

namespace cliffless::bench {
namespace {

constexpr int longest_random_side = 64;

Shape random_shape(Dice& dice) {
  if (dice.below(4) == 0) {
    const std::int64_t side = 2 + dice.below(longest_random_side - 1);
    return {side, side, side};
  }
  return {dice.log_uniform(1, longest_random_side), dice.log_uniform(1, longest_random_side),
          dice.log_uniform(1, longest_random_side)};
}

GemmCase case_for(const Shape& shape, const GemmRequest& request) {
  return {.m = shape.m,
          .n = shape.n,
          .k = shape.k,
          .pointers = request.pointers,
          .hot = request.hot,
          .wait = request.wait};
}

std::vector<GemmCase> as_gemvs(std::vector<GemmCase> cases) {
  for (GemmCase& one : cases) {
    one.is_gemv = true;
    one.ops.resize(2, 'N');
    if (one.ops[0] == 'T') std::swap(one.m, one.k);
  }
  return cases;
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

std::vector<GemmCase> every_gemv(GemmRequest request) {
  if (request.batches.empty()) request.batches = {1};
  return as_gemvs(every_combination(request));
}

std::vector<GemmCase> random_gemvs(const GemmRequest& request, std::size_t count,
                                   std::uint64_t seed) {
  Dice dice(seed);
  std::vector<GemmCase> cases(count);
  for (GemmCase& one : cases) {
    const Type type = dice.pick(request.types, {Type::f32, Type::f64});
    const std::int64_t batch = dice.pick(request.batches, {1});
    const double elements = std::max(request.bytes / size_of(type) / batch, 6.0);
    const std::int64_t shorter = dice.log_uniform(2, std::sqrt(elements));
    const auto longer =
        static_cast<std::int64_t>(elements / (shorter + 1));  // the vector counts too
    one =
        case_for(dice.pick(request.shapes, {{shorter, 1, longer}, {longer, 1, shorter}}), request);
    one.type = type;
    one.batch = batch;
    one.ops = dice.pick(request.ops, {"N", "T"});
    one.beta = dice.pick(request.betas, {0, 0, 0, 0.5});
    one.pad = dice.pick(request.pads, {0});
    one.offset = dice.pick(request.offsets, {0});
  }
  return as_gemvs(cases);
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
