#include "support/random_case.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>

#include "support/elements.hpp"
#include "support/gemm_trial.hpp"
#include "support/operand.hpp"
#include "support/settings.hpp"

namespace cliffless::test {
namespace {

std::int64_t small_side(Random& random) {
  if (random.chance(0.15)) return 8 * random.uniform(1, 8);
  if (random.chance(0.15)) return std::int64_t{1} << random.uniform(0, 6);
  return random.log_uniform(1, 64);
}

std::int64_t large_side(Random& random) {
  return random.chance(0.3) ? 8 * random.uniform(9, 40) : random.log_uniform(65, 320);
}

void draw_sides(Random& random, bool large, GemmCase& gemm_case) {
  std::vector<std::int64_t> sides(3, large ? large_side(random) : small_side(random));
  if (random.chance(0.8)) {
    for (const int other : {1, 2}) {
      sides[other] = large && random.chance(0.5) ? large_side(random) : small_side(random);
    }
    random.shuffle(sides);
  }
  gemm_case.m = sides[0];
  gemm_case.n = sides[1];
  gemm_case.k = sides[2];
}

/// Kernels pack many matrices into a block only when there are thousands, so most batches are long.
std::vector<std::int64_t> draw_batch(Random& random, bool large, std::int64_t dims) {
  if (random.chance(large ? 0.3 : 0.03)) return {};
  std::int64_t total = random.log_uniform(1, large ? 40 : 1000);
  if (!large && random.chance(0.7)) total = random.log_uniform(1000, 70'000);
  std::vector<std::int64_t> batch;
  while (std::ssize(batch) < dims - 1) {
    batch.push_back(random.log_uniform(2, large ? 3 : 12));
    total = total / batch.back() + 1;
  }
  batch.push_back(total);
  random.shuffle(batch);
  return batch;
}

unsigned some_axes(Random& random, unsigned axes) {
  return static_cast<unsigned>(random.bits()) & axes;
}

void draw_blas_layout(Random& random, bool is_input, Layout& layout) {
  if (random.chance(0.4)) layout.padding = random.uniform(1, 8);
  if (random.chance(0.1)) layout.padding = 8 * random.uniform(1, 4);
  if (random.chance(0.07)) layout.padding = random.log_uniform(100, 3000);
  if (random.chance(0.3)) layout.batch_padding = random.pick({1, 2, 3, 5, 8, 16, 64, 1000});
  if (random.chance(0.35)) layout.misalignment = random.uniform(1, 9);
  if (is_input && random.chance(0.2)) {
    (random.chance(0.5) ? layout.repeated : layout.single) = batch_axes;
  }
}

void draw_wild_layout(Random& random, bool is_input, Layout& layout) {
  if (random.chance(0.25)) layout.step = random.uniform(2, 4);
  if (random.chance(0.35)) layout.reversed = some_axes(random, row_axis | col_axis | batch_axes);
  layout.interleaved = random.chance(0.2);
  layout.batch_swapped = random.chance(0.3);
  if (!is_input) return;
  if (random.chance(0.25)) layout.repeated = some_axes(random, row_axis | col_axis | batch_axes);
  if (random.chance(0.15)) layout.single = some_axes(random, batch_axes);
}

Layout draw_layout(Random& random, Layouts layouts, bool is_input, bool indirect) {
  Layout layout = {.transposed = random.chance(is_input ? 0.5 : 0.25)};
  if (layouts != Layouts::dense && random.chance(0.7)) draw_blas_layout(random, is_input, layout);
  if (layouts == Layouts::wild && random.chance(0.7)) draw_wild_layout(random, is_input, layout);
  if (indirect) {
    layout.indirect = true;
    layout.alignment = random.pick({0, 0, 0, 4, 8, 16, 16, 256});
    layout.batch_padding = random.chance(0.15) ? 1 : 0;
  }
  return layout;
}

void draw_layouts(Random& random, Layouts layouts, GemmCase& gemm_case) {
  std::int64_t indirect = 0;  // a bit for each operand
  if (layouts == Layouts::pointers) indirect = random.chance(0.6) ? 7 : random.uniform(1, 6);
  if (layouts == Layouts::wild && random.chance(0.2)) indirect = random.uniform(1, 7);
  gemm_case.a = draw_layout(random, layouts, true, (indirect & 1) != 0);
  gemm_case.b = draw_layout(random, layouts, true, (indirect & 2) != 0);
  gemm_case.c = draw_layout(random, layouts, false, (indirect & 4) != 0);
  if (layouts == Layouts::pointers && random.chance(0.3)) {
    gemm_case.a.alignment = gemm_case.b.alignment = gemm_case.c.alignment = 16;
  }
  if (layouts == Layouts::wild && random.chance(0.1)) {
    gemm_case.a.interleaved = gemm_case.b.interleaved = gemm_case.c.interleaved = true;
  }
}

Coefficient draw_coefficient(Random& random, double usual, Values values) {
  Coefficient coefficient = {.value = usual, .on_device = random.chance(0.25)};
  if (random.chance(0.5)) {
    coefficient.value = random.pick({1.0, -1.0, 2.0, 0.5, -1.5});
    if (values == Values::real) coefficient.value *= 0.5 + random.fraction();
  }
  return coefficient;
}

}  // namespace

Random random_for_this_test() {
  const std::string_view name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::uint64_t seed = test_seed();
  for (const char letter : name) seed = random_bits(seed, static_cast<unsigned char>(letter));
  return Random(seed);
}

Type random_type(Random& random) {
  if (random.chance(0.25)) return random.pick({Type::c64, Type::c128});
  return random.pick({Type::f32, Type::f64, Type::f16, Type::bf16});
}

Layout random_bias_layout(Random& random) {
  constexpr unsigned both_axes = row_axis | col_axis;
  if (random.chance(0.4)) return {};
  return {.step = random.pick({1, 1, 2, 5}),
          .misalignment = random.uniform(0, 3),
          .reversed = random.chance(0.25) ? both_axes : 0,
          .repeated = random.chance(0.1) ? both_axes : 0};
}

GemmCase with_extras(Random& random, GemmCase gemm_case) {
  if (random.chance(0.3)) {
    gemm_case.bias = random.pick({Bias::column, Bias::row});
    gemm_case.bias_layout = random_bias_layout(random);
  }
  // An activation hides the errors in half of c, so most cases go without.
  if (random.chance(gemm_case.bias == Bias::none ? 0.08 : 0.5))
    gemm_case.activation = random.pick({Activation::relu, Activation::gelu});
  gemm_case.has_wide_c = random.chance(0.25);
  for (Layout* layout : {&gemm_case.a, &gemm_case.b, &gemm_case.c, &gemm_case.bias_layout})
    layout->conjugated = random.chance(0.3);
  for (Coefficient* coefficient : {&gemm_case.alpha, &gemm_case.beta}) {
    // A real part of 0 or 1 must not be taken for the whole number.
    coefficient->factor = random.pick<Value>({1, 1, {0, 1}, {1, -1}});
    coefficient->is_f16 = random.chance(0.5);
  }
  return gemm_case;
}

GemmCase random_case(Random& random, Sizes sizes, Layouts layouts) {
  const bool large = sizes == Sizes::large || (sizes == Sizes::any && random.chance(0.3));
  if (layouts == Layouts::any) {
    layouts = random.pick({Layouts::dense, Layouts::blas, Layouts::pointers, Layouts::wild});
  }
  GemmCase gemm_case;
  gemm_case.type = random_type(random);
  draw_sides(random, large, gemm_case);
  gemm_case.batch =
      draw_batch(random, large, layouts == Layouts::wild ? random.pick({1, 1, 2, 3, 4}) : 1);
  draw_layouts(random, layouts, gemm_case);
  gemm_case.values = random.chance(0.35) ? Values::real : Values::exact;
  gemm_case.alpha = draw_coefficient(random, 1, gemm_case.values);
  gemm_case.beta = draw_coefficient(random, 0, gemm_case.values);
  gemm_case.seed = random.bits() % 1'000'000;
  return affordable(with_extras(random, gemm_case));
}

void draw_edge_and_scalars(Random& random, GemmCase& x) {
  x.edge =
      random.pick({Edge::guard_bands, Edge::ends_with_allocation, Edge::starts_with_allocation});
  if (random.chance(0.2)) x.values = Values::non_finite;
  x.alpha.value = x.alpha.on_device && random.chance(0.2) ? 0 : random.pick({1.0, -2.0});
  x.beta.value = random.pick({0.0, 0.5});
}

GemmCase affordable(GemmCase gemm_case) {
  constexpr std::int64_t most_elements = 4'000'000;
  constexpr std::int64_t most_work = 60'000'000;
  std::vector<std::int64_t>& batch = gemm_case.batch;
  const int parts = parts_of(gemm_case.type);
  const std::int64_t work_each =
      (parts * gemm_case.m + 4) * gemm_case.n * (parts * gemm_case.k + 8);
  while (footprint(gemm_case) > most_elements ||
         std::reduce(batch.begin(), batch.end(), work_each, std::multiplies()) > most_work) {
    const auto longest = std::ranges::max_element(batch);
    if (longest == batch.end() || *longest == 1) break;
    *longest = *longest * 3 / 4;
  }
  return gemm_case;
}

std::vector<GemmCase> draw_cases(Device device, std::int64_t usual,
                                 const std::function<GemmCase(Random&)>& draw) {
  Random random = random_for_this_test();
  std::vector<GemmCase> cases(case_count(device == Device::cuda ? 3 * usual : usual));
  for (GemmCase& gemm_case : cases) gemm_case = draw(random);
  return cases;
}

testing::AssertionResult all_pass(
    const std::vector<GemmCase>& cases,
    const std::function<testing::AssertionResult(const GemmCase&)>& check) {
  constexpr int most_failures = 3;
  if (cases.empty()) return testing::AssertionFailure() << "there are no cases";
  std::string report;
  int failures = 0;
  for (std::size_t index = 0; index < cases.size() && failures < most_failures; ++index) {
    try {
      const testing::AssertionResult result = check(cases[index]);
      if (result) continue;
      report += "\n\nCase " + std::to_string(index) + ": " + result.message();
      ++failures;
    } catch (const std::exception& error) {
      // A fault in a kernel breaks every later CUDA call. Keep the report that names its case.
      report += "\n\nCase " + std::to_string(index) + " could not be set up: " + error.what();
      break;
    }
  }
  if (report.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "with CLIFFLESS_TEST_SEED=" << test_seed() << report;
}

testing::AssertionResult all_conform(Device device, std::vector<GemmCase> cases) {
  if (const std::int64_t limit = case_count(std::ssize(cases)); limit < std::ssize(cases)) {
    random_for_this_test().shuffle(cases);
    cases.resize(limit);
  }
  return all_pass(cases, [device](const GemmCase& x) { return conforms(device, x); });
}

}  // namespace cliffless::test
