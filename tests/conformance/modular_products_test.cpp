// prodmod agrees with GMP.
#include <bitset>

#include "support/errors.hpp"
#include "support/modular_test.hpp"
#include "support/products.hpp"

namespace cliffless::test {
namespace {

template <class T>
Buffer buffer_of(bool is_on_host, Device device, const std::vector<T>& contents) {
  return {is_on_host ? Device::cpu : device, std::as_bytes(std::span(contents))};
}

/// The bits of `on_host` are for the values, exponents, moduli, results and offsets.
testing::AssertionResult agrees(Device device, const ProductCase& x, std::bitset<5> on_host) {
  const LimbRows values(x.values), moduli(x.moduli);
  const LimbRows exponents(x.exponents.value_or(std::vector<Number>()), x.is_signed());
  const int limbs = moduli.limbs + 1;
  std::vector<std::uint32_t> results(x.segments() * limbs + 1, 0xDEADBEEF), expected = results;
  const std::array buffers = {
      buffer_of(on_host[0], device, values.data), buffer_of(on_host[1], device, exponents.data),
      buffer_of(on_host[2], device, moduli.data), buffer_of(on_host[3], device, results),
      buffer_of(on_host[4], device, x.offsets),   Buffer(device, sizeof(std::int64_t))};
  const auto view = [&](int which, const LimbRows& rows) {
    return integers(buffers[which].data<std::uint32_t>(), rows.limbs).batched(rows.count);
  };
  ProdmodOptions options{.status = buffers[5].data<std::int64_t>(),
                         .signed_exponent = x.is_signed(),
                         .offsets = x.passes_offsets ? buffers[4].data<std::int64_t>() : nullptr};
  if (x.exponents) options.exponents = view(1, exponents);
  const Context context = context_for(device);
  prodmod(context, view(0, values), view(2, moduli),
          integers(buffers[3].data<std::uint32_t>(), limbs).batched(x.segments()), options);
  std::int64_t status = 0, first_failure = -1;
  buffers[3].read(std::as_writable_bytes(std::span(results)));
  buffers[5].read(std::as_writable_bytes(std::span(&status, 1)));

  for (std::int64_t segment = x.segments() - 1; segment >= 0; --segment) {
    const std::optional<Number> product = x.expected(segment);
    put(product.value_or(0), &expected[segment * limbs], limbs);
    if (!product) first_failure = segment;
  }
  if (results == expected && status == first_failure) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the first wrong segment is "
         << (std::ranges::mismatch(results, expected).in1 - results.begin()) / limbs << " of "
         << x.segments() << ", and the status " << status << " for " << first_failure << "; "
         << x.offsets.back() << " terms, moduli of " << moduli.limbs << " limbs, on the host "
         << on_host;
}

class ModularProducts : public ModularTest {
 protected:
  testing::AssertionResult conforms(const ProductCase& x) {
    const testing::AssertionResult result = agrees(device(), x, 0);
    return result && is_gpu() ? agrees(device(), x, random.uniform(1, 31)) : result;
  }
};

TEST_P(ModularProducts, EveryLengthOfModulus) {
  for (const int limbs : modulus_widths()) {
    const std::int64_t bits = 32 * limbs - random.pick({0, 0, 1, 31});
    ASSERT_TRUE(conforms(awkward_product(random, bits, random.pick({0, 9}), {0, 1, 2, 9})));
  }
}

TEST_P(ModularProducts, SegmentsOfAnyLengths) {
  for (std::int64_t drawn = 0; drawn < case_count(150); ++drawn) {
    std::vector<std::int64_t> lengths(random.log_uniform(1, 200));
    const std::int64_t most = 6000 / std::ssize(lengths), usual = random.log_uniform(1, most);
    const bool are_equal = random.chance(0.3);
    for (std::int64_t& length : lengths)
      length = are_equal ? usual : random.log_uniform(1, most) - 1;
    ProductCase x = awkward_product(random, random.log_uniform(2, 1100),
                                    random.pick({0, 0, 1, 8, 31, 32, 70}), lengths);
    x.passes_offsets = !are_equal;
    ASSERT_TRUE(conforms(x));
  }
}

TEST_P(ModularProducts, LongExponents) {
  for (const int bits : {2048, 32 * max_limbs - 1})
    ASSERT_TRUE(conforms(awkward_product(random, 600, bits, {1, 12})));
}

TEST_P(ModularProducts, SegmentsShareTheirValuesOrTheirExponents) {
  for (const int length : {1, 2, 70}) {
    for (const std::size_t kept : {1, length}) {
      ProductCase x = awkward_product(random, 300, 20, std::vector<std::int64_t>(9, length));
      x.passes_offsets = false;
      ProductCase y = x;
      x.values.resize(kept);
      if (y.exponents) y.exponents->resize(kept);
      ASSERT_TRUE(conforms(x));
      ASSERT_TRUE(conforms(y));
    }
  }
}

/// These go by columns.
TEST_P(ModularProducts, ManyShortSegments) {
  for (std::int64_t drawn = 0; drawn < case_count(12); ++drawn) {
    const std::int64_t length = 1 + drawn % 3;
    ProductCase x =
        awkward_product(random, 530, 40, std::vector<std::int64_t>(is_gpu() ? 3000 : 100, length));
    x.passes_offsets = false;
    if (drawn % 4 == 1) x.values.resize(length);
    if (drawn % 4 == 2) x.exponents.emplace(length, -5);
    ASSERT_TRUE(conforms(x));
  }
}

TEST_P(ModularProducts, NoSegmentsOnlySetTheStatus) {
  EXPECT_TRUE(conforms({.moduli = {7}, .offsets = {0}, .passes_offsets = false}));
}

TEST_P(ModularProducts, OffsetsMayLeaveTermsOut) {
  ProductCase x = awkward_product(random, 200, 5, {3000, 50, 3000});
  x.offsets = {2777, 3000, 3000, 5000};
  EXPECT_TRUE(conforms(x));
}

/// Many rounds, and on a GPU more than its scratch memory holds of the host's values.
TEST_P(ModularProducts, LongBatches) {
  const std::int64_t terms = is_gpu() ? 400'000 : 20'000;
  for (const int bits : {64, 2048}) {
    for (const std::int64_t segments : {1, 7, 100'000}) {
      ProductCase x{.moduli = {all_ones(bits) - 58}};
      for (std::int64_t term = 0; term < terms; ++term) x.values.emplace_back(term + 2);
      x.values[0] = x.moduli[0] - 1;
      for (std::int64_t i = 0; i <= segments; ++i)
        x.offsets.push_back(i * i * terms / segments / segments);
      if (segments == 7) x.exponents = {{3}};
      ASSERT_TRUE(agrees(device(), x, 0));
      if (is_gpu()) {
        ASSERT_TRUE(agrees(device(), x, 15));
      }
    }
  }
}

TEST_P(ModularProducts, RefusesWhatDoesNotAddUp) {
  std::array<std::uint32_t, 6> values = {2, 3, 4, 5, 6, 7};
  std::array<std::uint32_t, 4> results = {};
  const std::uint32_t modulus = 10, minus_one = ~0U;
  const auto some = [&](int count) { return integers(values.data(), 1).batched(count); };
  const auto refuses = [&](const char* words, int segments, const ProdmodOptions& options) {
    return is_refused(words, [&] {
      prodmod(context(), some(6), integers(&modulus, 1),
              integers(results.data(), 1).batched(segments), options);
    });
  };
  constexpr std::array<std::int64_t, 3> halves = {0, 3, 6}, falling = {0, 4, 3},
                                        too_far = {0, 4, 7};
  EXPECT_TRUE(refuses("no multiple of result.count", 4, {}));
  EXPECT_TRUE(refuses("exponents.count is 2, but values.count is 6", 2, {.exponents = some(2)}));
  EXPECT_TRUE(refuses("exponents.count is 3", 2, {.exponents = some(3), .offsets = halves.data()}));
  EXPECT_TRUE(refuses("has 4 at index 1 and then 3", 2, {.offsets = falling.data()}));
  EXPECT_TRUE(refuses("to at most 6", 2, {.offsets = too_far.data()}));
  EXPECT_TRUE(
      is_refused("overlap", [&] { prodmod(context(), some(6), integers(&modulus, 1), some(6)); }));
  EXPECT_EQ(results, decltype(results){});
  EXPECT_TRUE(refuses("in segment 0 has no inverse", 2,
                      {.exponents = integers(&minus_one, 1), .signed_exponent = true}));
}

CLIFFLESS_TEST_ON(ModularProducts, Device::cpu, Device::cuda);

using ModularProductsOnGpu = ModularTest;

TEST_P(ModularProductsOnGpu, ReportsOffsetsThatItCouldNotCheck) {
  const Buffer numbers = buffer_of(false, device(), std::vector<std::uint32_t>(5000, 3));
  const Buffer words = buffer_of<std::int64_t>(false, device(), {0, 10, 1LL << 50, -5, 40, 0});
  auto* limbs = numbers.data<std::uint32_t>();
  prodmod(context(), integers(limbs, 1).batched(4000), integers(limbs, 1),
          integers(limbs + 4000, 1).batched(4),
          {.status = words.data<std::int64_t>() + 5, .offsets = words.data<std::int64_t>()});
  std::int64_t status = 0;
  words.read(std::as_writable_bytes(std::span(&status, 1)), 5 * sizeof status);
  EXPECT_EQ(status, 1);
}

CLIFFLESS_TEST_ON(ModularProductsOnGpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
