// Each bad argument of powmod and mulmod is refused by name, before anything is written.
#include <limits>

#include "support/errors.hpp"
#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

static_assert(std::is_convertible_v<Integers<std::uint64_t>, Integers<void>>);
static_assert(!std::is_convertible_v<Integers<const std::uint32_t>, Integers<void>>);

constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();

struct Call {
  cliffless_integers a, b, modulus, result;
  std::int64_t* status = nullptr;
};

template <class T = std::uint32_t>
T* limb_of(const cliffless_integers& view, std::int64_t limb) {
  return reinterpret_cast<T*>(static_cast<std::uint32_t*>(const_cast<void*>(view.data)) + limb);
}

class ModularArguments : public ModularTest {
 protected:
  /// Spoils a good call, of 10 items with 4 limbs in each number, and tries all four functions.
  template <class Spoil>
  static testing::AssertionResult refuses(std::string_view by_powmod, std::string_view by_mulmod,
                                          const Spoil& spoil) {
    const Number wide = all_ones(128);
    const ModularCase x{.pool = {{wide, wide, wide}}, .count = 10};
    const ModularTrial trial(device(), x);
    Call call{trial.view(a_argument), trial.view(b_argument), trial.view(modulus_argument),
              trial.view(result_argument)};
    spoil(call);
    const auto tried = [&](std::string_view text, auto function) {
      return is_refused(text, [&] {
        function(context(), Integers<void>(call.a), Integers<void>(call.b),
                 Integers<void>(call.modulus), Integers<void>(call.result), {call.status});
      });
    };
    for (const auto& result : {tried(by_powmod, powmod), tried(by_powmod, plan_powmod),
                               tried(by_mulmod, mulmod), tried(by_mulmod, plan_mulmod)}) {
      if (!result) return result;
    }
    return trial.is_untouched();
  }

  template <class Spoil>
  static testing::AssertionResult refuses(std::string_view text, const Spoil& spoil) {
    return refuses(text, text, spoil);
  }
};

TEST_P(ModularArguments, SizesPastTheLimits) {
  EXPECT_TRUE(refuses("modulus.limbs is 257, past the limit of 256 32-bit limbs (8192 bits)",
                      [](Call& x) { x.modulus.limbs = 257; }));
  EXPECT_TRUE(refuses("base.limbs is 513, past the limit of 512 32-bit limbs (16384 bits)",
                      "a.limbs is 513", [](Call& x) { x.a.limbs = 513; }));
  EXPECT_TRUE(refuses("exponent.limbs is 4294967300", "b.limbs is 4294967300",
                      [](Call& x) { x.b.limbs += 1LL << 32; }));
  EXPECT_TRUE(refuses("result.limbs is 513", [](Call& x) { x.result.limbs = 513; }));
}

TEST_P(ModularArguments, TooFewLimbs) {
  EXPECT_TRUE(refuses("modulus.limbs is 0", [](Call& x) { x.modulus.limbs = 0; }));
  EXPECT_TRUE(refuses("base.limbs is -1", "a.limbs is -1", [](Call& x) { x.a.limbs = -1; }));
  EXPECT_TRUE(
      refuses("result.limbs is 3, but modulus.limbs is 4", [](Call& x) { x.result.limbs = 3; }));
}

TEST_P(ModularArguments, Counts) {
  EXPECT_TRUE(refuses("result.count is -1", [](Call& x) { x.result.count = -1; }));
  EXPECT_TRUE(
      refuses("modulus.count is 9, but result.count is 10", [](Call& x) { x.modulus.count = 9; }));
  EXPECT_TRUE(refuses("count is 10, but result.count is 1", [](Call& x) { x.result.count = 1; }));
  EXPECT_TRUE(
      refuses("exponent.count is 0", "b.count is 0", [](Call& x) { x.b.count = x.b.stride = 0; }));
  EXPECT_TRUE(refuses("past 2^56", [](Call& x) { x.result.count = huge; }));
}

TEST_P(ModularArguments, Strides) {
  EXPECT_TRUE(refuses("modulus.stride is 3, but modulus.limbs is 4",
                      [](Call& x) { x.modulus.stride = 3; }));
  EXPECT_TRUE(refuses("base.stride is -4", "a.stride is -4", [](Call& x) { x.a.stride = -4; }));
  EXPECT_TRUE(refuses("result.stride is 0", [](Call& x) { x.result.stride = 0; }));
  EXPECT_TRUE(refuses("past 2^56", [](Call& x) { x.b.stride = huge; }));
}

TEST_P(ModularArguments, Pointers) {
  EXPECT_TRUE(refuses("base.data is null", "a.data is null", [](Call& x) { x.a.data = nullptr; }));
  EXPECT_TRUE(refuses("result.data is null", [](Call& x) { x.result.data = nullptr; }));
  EXPECT_TRUE(refuses("not aligned to 4 bytes",
                      [](Call& x) { x.modulus.data = limb_of<char>(x.modulus, 0) + 2; }));
  EXPECT_TRUE(refuses("not aligned to 8 bytes",
                      [](Call& x) { x.status = limb_of<std::int64_t>(x.result, -7); }));
}

TEST_P(ModularArguments, Overlaps) {
  constexpr std::string_view overlap = "the output overlaps an input";
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.a.data = limb_of(x.result, 4); }));
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.b.data = limb_of(x.result, -39); }));
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.a = {x.result.data, 10, 3, 4}; }));
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.a = {x.result.data, 10, 4, 5}; }));
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.modulus = {x.result.data, 1, 4, 4}; }));
  EXPECT_TRUE(refuses(overlap, [](Call& x) { x.b = {limb_of(x.result, 39), 10, 1, 0}; }));
  EXPECT_TRUE(refuses("which overlaps result",
                      [](Call& x) { x.status = limb_of<std::int64_t>(x.result, 38); }));
  EXPECT_TRUE(refuses("which overlaps modulus",
                      [](Call& x) { x.status = limb_of<std::int64_t>(x.modulus, 2); }));
}

TEST_P(ModularArguments, AnEmptyBatchNeedsNoData) {
  const auto none = integers(static_cast<std::uint32_t*>(nullptr), 4).batched(0);
  powmod(context(), none, none, none, none);
  EXPECT_EQ(plan_mulmod(context(), none, none, none, none).kernel, "none");
}

CLIFFLESS_TEST_ON(ModularArguments, Device::cpu, Device::cuda);

TEST(IntegersView, CountsLimbsOfThePointersType) {
  const std::uint64_t wide = 0;
  const std::uint32_t narrow = 0;
  const auto sizes = [](const auto& view) {
    return std::array{view.raw().count, view.raw().limbs, view.raw().stride};
  };
  using Sizes = std::array<std::int64_t, 3>;
  EXPECT_EQ(sizes(integers(&narrow, 3)), (Sizes{1, 3, 3}));
  EXPECT_EQ(sizes(integers(&wide, 3).batched(7)), (Sizes{7, 6, 6}));
  EXPECT_EQ(sizes(integers(&wide, 3).batched(7, 5)), (Sizes{7, 6, 10}));
  EXPECT_GT(integers(&wide, huge).raw().limbs, max_limbs);
}

}  // namespace
}  // namespace cliffless::test
