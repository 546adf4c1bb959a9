#include "bench/hunting_ground.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "bench/gemm_job.hpp"
#include "bench/linalg_job.hpp"
#include "bench/transpose_job.hpp"

namespace cliffless::bench {
namespace {

std::vector<std::int64_t*> sizes_in(Case& subject) {
  if (auto* x = std::get_if<TransposeCase>(&subject)) return {&x->rows, &x->cols};
  if (auto* x = std::get_if<LinalgCase>(&subject)) return {&x->side};
  auto& x = std::get<GemmCase>(subject);
  return x.is_gemv ? std::vector{&x.m, &x.k} : std::vector{&x.m, &x.n, &x.k};
}

std::int64_t& any_size(Case& subject, Random& random) {
  return *random.pick(sizes_in(subject), {});
}

std::int64_t scaled(std::int64_t size, Random& random) {
  return std::max<std::int64_t>(random.log_uniform(size / 2.0, size * 2.0) + random.below(3) - 1,
                                1);
}

/// Most cases are aligned and dense, as most programs' are.
void misalign(auto& x, Random& random) {
  x.offset = random.below(8) == 0 ? 1 + random.below(3) : 0;
  x.pad = random.below(12) == 0 ? 1 + random.below(8) : 0;
}

using SideRanges = std::array<std::pair<int, int>, 3>;

/// A batch that fills the bytes, or a short one.
GemmCase draw_product(SideRanges ranges, GemmRequest request, Random& random) {
  std::ranges::rotate(ranges, ranges.begin() + random.below(3));
  std::array<std::int64_t, 3> sides{};
  for (std::size_t i = 0; i < 3; ++i)
    sides[i] = random.log_uniform(ranges[i].first, ranges[i].second);
  if (ranges[0] == ranges[1] && ranges[1] == ranges[2] && random.below(3) == 0)
    sides.fill(sides[0]);
  if (random.below(3) == 0) {
    for (std::int64_t& side : sides) side = side > 8 ? side / 8 * 8 : side;
  }
  request.shapes = {{sides[0], sides[1], sides[2]}};
  GemmCase x = random_cases(request, 1, random.seed())[0];
  if (random.below(3) == 0)
    x.batch = random.log_uniform(1, std::min<std::int64_t>(x.batch, 10'000));
  x.pointers = x.batch > 1 && random.below(12) == 0;
  return x;
}

}  // namespace

Job job_for(const Case& subject) {
  return std::visit([](const auto& x) { return job_for(x); }, subject);
}

std::string label_of(const Case& subject) {
  return std::visit([](const auto& x) { return x.label(); }, subject);
}

std::pair<Case, Case> across_a_seam(Case subject, Random& random) {
  std::int64_t& size = any_size(subject, random);
  const auto greatest_step = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(size));
  const std::int64_t step = std::min(greatest_step, std::int64_t{1} << random.below(8));
  size = size / step * step;
  const Case lesser = subject;
  ++size;
  return {lesser, subject};
}

HuntingGround::HuntingGround(double most_bytes, double most_operations, GemmRequest kinds)
    : most_bytes_(most_bytes),
      most_operations_(most_operations),
      products_(std::move(kinds)),
      moved_types_(products_.types),
      solved_types_(products_.types) {
  std::erase_if(solved_types_, [](Type type) { return size_of(type) < 4; });
  if (!products_.types.empty()) return;
  using enum Type;
  solved_types_ = {f32, f64};
  products_.types =
      products_.f32_result ? std::vector{f16, bf16} : std::vector{f32, f64, f16, bf16};
  moved_types_ = {f32, f64, f16, bytes1};
}

bool HuntingGround::holds(const Case& subject) const {
  const auto* product = std::get_if<GemmCase>(&subject);
  const auto* solver = std::get_if<LinalgCase>(&subject);
  return job_for(subject).bytes <= most_bytes_ &&
         (product == nullptr || product->operations() <= most_operations_) &&
         (solver == nullptr || solver->operations() <= most_operations_ / 50);
}

bool HuntingGround::is_large(const Case& subject) const {
  return job_for(subject).bytes >= large_bytes();
}

Case HuntingGround::draw(Random& random) const {
  const double least = random.below(2) == 0 ? 1.1 * large_bytes() : most_bytes_ / 256;
  Case subject =
      draw_dense(static_cast<double>(random.log_uniform(least, 0.9 * most_bytes_)), random);
  std::visit([&random](auto& x) { misalign(x, random); }, subject);
  return subject;
}

Case HuntingGround::vary(Case subject, Random& random) const {
  const bool was_large = is_large(subject);
  std::int64_t& size = any_size(subject, random);
  std::visit(
      [&](auto& x) {
        switch (random.below(6)) {
          case 0: x.batch = scaled(x.batch, random); break;
          case 1: vary_kind(x, random); break;
          case 2: x.offset = x.offset == 0 ? 1 : 0; break;
          default: size = scaled(size, random);
        }
        if (was_large && !is_large(subject)) x.batch *= 2;
      },
      subject);
  return subject;
}

Case HuntingGround::draw_dense(double bytes, Random& random) const {
  const std::vector<std::int64_t> batches = {1, 1, random.log_uniform(1, std::sqrt(bytes) / 4)};
  GemmRequest request = products_;
  request.bytes = bytes;
  const bool only_multiplies = request.bias || !request.activations.empty() || request.f32_result;
  constexpr std::pair small{1, 64}, seam{33, 256}, thin{1, 32}, middling{33, 2048},
      large{257, 8192};
  if (!only_multiplies && !solved_types_.empty() && random.below(10) == 0) {
    // Its inputs, its outputs and the peer's copy share the bytes.
    LinalgCase x = random_cases(LinalgRequest{.types = solved_types_, .bytes = bytes / 4}, 1,
                                random.seed())[0];
    if (random.below(3) == 0) x.batch = random.log_uniform(1, x.batch);
    return x;
  }
  switch (random.below(only_multiplies ? 8 : 9)) {
    case 0:
    case 1: return draw_product({small, small, small}, request, random);
    case 2: return draw_product({seam, seam, seam}, request, random);
    case 3: return draw_product({thin, middling, middling}, request, random);
    case 4: return draw_product({thin, thin, middling}, request, random);
    case 5: return draw_product({large, large, large}, request, random);
    case 6: request.batches = batches; return random_gemvs(request, 1, random.seed())[0];
    case 7:
      request.bytes = std::max(bytes, 1e5);
      return random_skinny_cases(request, 1, random.seed())[0];
    default:
      return random_cases(
          TransposeRequest{.types = moved_types_, .batches = batches, .bytes = bytes}, 1,
          random.seed())[0];
  }
}

void HuntingGround::vary_kind(GemmCase& x, Random& random) const {
  char& op = x.ops[x.is_gemv ? 0 : random.below(2)];
  if (random.below(2) == 0) {
    const bool conjugates = is_complex(x.type) && op != 'C' && random.below(2) == 0;
    const char other = op == 'N' ? 'T' : 'N';
    op = conjugates ? 'C' : other;
  } else {
    x.type = random.pick(products_.types, {});
  }
}

void HuntingGround::vary_kind(TransposeCase& x, Random& random) const {
  x.type = random.pick(moved_types_, {});
}

void HuntingGround::vary_kind(LinalgCase& x, Random& random) const {
  x.type = random.pick(solved_types_, {});
}

}  // namespace cliffless::bench
