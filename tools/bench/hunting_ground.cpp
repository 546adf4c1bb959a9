#include "bench/hunting_ground.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "bench/gemm_cases.hpp"
#include "bench/gemm_job.hpp"
#include "bench/transpose_job.hpp"

namespace cliffless::bench {
namespace {

const std::vector<Type> number_types = {Type::f32, Type::f64, Type::f16, Type::bf16};
const std::vector<Type> moved_types = {Type::f32, Type::f64, Type::f16, Type::bytes1};

std::vector<std::int64_t*> sizes_in(Quarry& quarry) {
  if (auto* x = std::get_if<TransposeCase>(&quarry)) return {&x->rows, &x->cols};
  auto& x = std::get<GemmCase>(quarry);
  return x.is_gemv ? std::vector{&x.m, &x.k} : std::vector{&x.m, &x.n, &x.k};
}

std::int64_t& any_size(Quarry& quarry, Dice& dice) { return *dice.pick(sizes_in(quarry), {}); }

std::int64_t scaled(std::int64_t size, Dice& dice) {
  return std::max<std::int64_t>(dice.log_uniform(size / 2.0, size * 2.0) + dice.below(3) - 1, 1);
}

/// Most cases are aligned and dense, as most programs' are.
void misalign(auto& x, Dice& dice) {
  x.offset = dice.below(8) == 0 ? 1 + dice.below(3) : 0;
  x.pad = dice.below(12) == 0 ? 1 + dice.below(8) : 0;
}

using SideRanges = std::array<std::pair<int, int>, 3>;

/// A batch that fills the bytes, or a short one.
GemmCase draw_product(SideRanges ranges, double bytes, Dice& dice) {
  std::ranges::rotate(ranges, ranges.begin() + dice.below(3));
  std::array<std::int64_t, 3> sides{};
  for (std::size_t i = 0; i < 3; ++i)
    sides[i] = dice.log_uniform(ranges[i].first, ranges[i].second);
  if (ranges[0] == ranges[1] && ranges[1] == ranges[2] && dice.below(3) == 0) sides.fill(sides[0]);
  if (dice.below(3) == 0) {
    for (std::int64_t& side : sides) side = side > 8 ? side / 8 * 8 : side;
  }
  GemmCase x =
      random_cases({.shapes = {{sides[0], sides[1], sides[2]}}, .bytes = bytes}, 1, dice.seed())[0];
  if (dice.below(3) == 0) x.batch = dice.log_uniform(1, std::min<std::int64_t>(x.batch, 10'000));
  x.pointers = x.batch > 1 && dice.below(12) == 0;
  return x;
}

Quarry draw_dense(double bytes, Dice& dice) {
  const std::vector<std::int64_t> batches = {1, 1, dice.log_uniform(1, std::sqrt(bytes) / 4)};
  const GemmRequest request{.types = number_types, .batches = batches, .bytes = bytes};
  constexpr std::pair small{1, 64}, seam{33, 256}, thin{1, 32}, middling{33, 2048},
      large{257, 8192};
  switch (dice.below(9)) {
    case 0:
    case 1: return draw_product({small, small, small}, bytes, dice);
    case 2: return draw_product({seam, seam, seam}, bytes, dice);
    case 3: return draw_product({thin, middling, middling}, bytes, dice);
    case 4: return draw_product({thin, thin, middling}, bytes, dice);
    case 5: return draw_product({large, large, large}, bytes, dice);
    case 6: return random_gemvs(request, 1, dice.seed())[0];
    case 7:
      return random_skinny_cases({.types = number_types, .bytes = std::max(bytes, 1e5)}, 1,
                                 dice.seed())[0];
    default:
      return random_cases(
          TransposeRequest{.types = moved_types, .batches = batches, .bytes = bytes}, 1,
          dice.seed())[0];
  }
}

void vary_kind(GemmCase& x, Dice& dice) {
  char& op = x.ops[x.is_gemv ? 0 : dice.below(2)];
  if (dice.below(2) == 0) {
    op = op == 'N' ? 'T' : 'N';
  } else {
    x.type = dice.pick(number_types, {});
  }
}

void vary_kind(TransposeCase& x, Dice& dice) { x.type = dice.pick(moved_types, {}); }

}  // namespace

Job job_for(const Quarry& quarry) {
  return std::visit([](const auto& x) { return job_for(x); }, quarry);
}

std::string label_of(const Quarry& quarry) {
  return std::visit([](const auto& x) { return x.label(); }, quarry);
}

std::pair<Quarry, Quarry> across_a_seam(Quarry quarry, Dice& dice) {
  std::int64_t& size = any_size(quarry, dice);
  const auto greatest_step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size));
  const std::int64_t step = std::min(greatest_step, std::int64_t{1} << dice.below(8));
  size = size / step * step;
  const Quarry lesser = quarry;
  ++size;
  return {lesser, quarry};
}

bool HuntingGround::holds(const Quarry& quarry) const {
  const auto* product = std::get_if<GemmCase>(&quarry);
  return job_for(quarry).bytes <= most_bytes_ &&
         (product == nullptr || product->operations() <= most_operations_);
}

bool HuntingGround::is_large(const Quarry& quarry) const {
  return job_for(quarry).bytes >= large_bytes();
}

Quarry HuntingGround::draw(Dice& dice) const {
  const double least = dice.below(2) == 0 ? 1.1 * large_bytes() : most_bytes_ / 256;
  Quarry quarry = draw_dense(static_cast<double>(dice.log_uniform(least, 0.9 * most_bytes_)), dice);
  std::visit([&dice](auto& x) { misalign(x, dice); }, quarry);
  return quarry;
}

Quarry HuntingGround::vary(Quarry quarry, Dice& dice) const {
  const bool was_large = is_large(quarry);
  std::int64_t& size = any_size(quarry, dice);
  std::visit(
      [&](auto& x) {
        switch (dice.below(6)) {
          case 0: x.batch = scaled(x.batch, dice); break;
          case 1: vary_kind(x, dice); break;
          case 2: x.offset = x.offset == 0 ? 1 : 0; break;
          default: size = scaled(size, dice);
        }
        if (was_large && !is_large(quarry)) x.batch *= 2;
      },
      quarry);
  return quarry;
}

}  // namespace cliffless::bench
