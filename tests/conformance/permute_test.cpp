// permute moves every element to its place, and touches nothing else.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "support/buffer.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"
#include "support/settings.hpp"

namespace cliffless::test {
namespace {

/// A tensor whose span is all of its memory, but for some bytes before it.
struct Layout {
  cliffless_tensor raw;
  std::int64_t first = 0, bytes = 0;

  /// With some `disorder`, axes come in any order, and may have gaps, go backwards or repeat.
  Layout(Random& random, int element_bytes, const std::vector<std::int64_t>& extents,
         double disorder, bool is_input)
      : raw{nullptr, element_bytes, static_cast<int>(extents.size()), {}, {}} {
    std::vector<int> order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random.chance(disorder)) random.shuffle(order);
    const double each = disorder / std::max(raw.rank, 1);
    std::int64_t span = 1;
    for (const int axis : order) {
      const std::int64_t stride = is_input && random.chance(each / 2)
                                      ? 0
                                      : span + (random.chance(each) ? random.uniform(1, 5) : 0);
      const std::int64_t reach = (extents[axis] - 1) * stride;
      raw.extents[axis] = extents[axis];
      raw.strides[axis] = random.chance(each) ? -stride : stride;
      first += raw.strides[axis] < 0 ? reach * element_bytes : 0;
      span += reach;
    }
    const std::int64_t offset = random.chance(disorder) ? random.pick({1, 2, 4, 8}) : 0;
    first += offset;
    bytes = span * element_bytes + offset;
  }
};

class Permute : public DeviceTest {
 protected:
  static testing::AssertionResult agrees(Random& random, int element_bytes,
                                         const std::vector<std::int64_t>& extents,
                                         double disorder) {
    std::vector<std::int32_t> axes(extents.size());
    std::iota(axes.begin(), axes.end(), 0);
    random.shuffle(axes);
    std::vector<std::int64_t> permuted(axes.size());
    std::ranges::transform(axes, permuted.begin(), [&](int axis) { return extents[axis]; });
    Layout in(random, element_bytes, extents, disorder, true);
    Layout out(random, element_bytes, permuted, disorder / 2, false);
    std::vector<std::byte> source(in.bytes), expected(out.bytes + 32, std::byte{0x5a}),
        found(expected.size());
    for (std::byte& byte : source) byte = static_cast<std::byte>(random.bits());
    const Buffer from(device(), source), to(device(), expected);
    in.raw.data = from.data() + in.first;
    out.raw.data = to.data() + out.first;
    permute(context(), Tensor<void>(in.raw), axes, Tensor<void>(out.raw));
    to.read(found);

    const std::int64_t count =
        std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
    std::vector<std::int64_t> index(axes.size());
    for (std::int64_t element = 0, read = 0, written = 0; element < count; ++element) {
      std::memcpy(&expected[out.first + written * element_bytes],
                  &source[in.first + read * element_bytes], element_bytes);
      for (int i = out.raw.rank - 1; i >= 0; --i) {
        const std::int64_t step = index[i] + 1 < permuted[i] ? 1 : -index[i];
        index[i] += step;
        read += step * in.raw.strides[axes[i]];
        written += step * out.raw.strides[i];
        if (step == 1) break;
      }
    }
    if (found == expected) return testing::AssertionSuccess();
    const auto strides = [](const Layout& x) {
      return testing::PrintToString(std::vector(x.raw.strides, x.raw.strides + x.raw.rank));
    };
    return testing::AssertionFailure()
           << element_bytes << " bytes, extents " << testing::PrintToString(extents) << ", axes "
           << testing::PrintToString(axes) << ", strides " << strides(in) << " and " << strides(out)
           << ": "
           << plan_permute(context(), Tensor<void>(in.raw), axes, Tensor<void>(out.raw)).reason;
  }

  static void draw(std::int64_t cases, std::int64_t least, std::int64_t most, double disorder) {
    Random random(test_seed() + most);
    for (std::int64_t drawn = 0; drawn < std::min(cases, case_count(cases)); ++drawn) {
      const auto bytes =
          static_cast<int>(random.chance(0.8) ? 1 << random.uniform(0, 4) : random.uniform(1, 16));
      std::int64_t left = std::max<std::int64_t>(random.log_uniform(least, most) / bytes, 1);
      const std::int64_t longest = random.pick({2, 3, 8, 100, 100'000});
      std::vector<std::int64_t> extents;
      while (left > 1 && extents.size() < CLIFFLESS_MAX_RANK)
        left /= extents.emplace_back(std::min(left, random.log_uniform(1, longest)));
      ASSERT_TRUE(agrees(random, bytes, extents, disorder));
    }
  }
};

TEST_P(Permute, SmallArraysWithAnyStrides) { draw(2000, 1, 20'000, 0.8); }
TEST_P(Permute, ManyBoxesWithAnyStrides) { draw(200, 20'000, 600'000, 0.5); }

/// On a GPU only these have the largest boxes, and several for a block.
TEST_P(Permute, LargeArrays) {
  draw(device() == Device::cuda ? 12 : 2, 8'000'000, 30'000'000, 0.2);
}

TEST_P(Permute, AnEmptyArrayNeedsNoData) {
  EXPECT_NO_THROW(
      permute(context(), tensor<float>(nullptr, {3, 0}), {1, 0}, tensor<float>(nullptr, {0, 3})));
}

TEST_P(Permute, RefusesByName) {
  const Buffer buffer(device(), 48);
  const auto in = tensor(buffer.data<float>(), {2, 3});
  float* rest = buffer.data<float>() + 6;
  const auto refuses = [&](const char* words, const std::vector<std::int32_t>& axes,
                           const Tensor<void>& out) {
    return is_refused(words, [&] { permute(context(), in, axes, out); });
  };
  EXPECT_TRUE(refuses("axes has 1, but in.rank is 2", {0}, tensor(rest, {3, 2})));
  EXPECT_TRUE(refuses("axes[1] is 1, but", {1, 1}, tensor(rest, {3, 3})));
  EXPECT_TRUE(refuses("axes[0] is -1, but", {-1, 0}, tensor(rest, {3, 2})));
  EXPECT_TRUE(refuses("out.extents[0] is 2, but in.extents[1] is 3", {1, 0}, tensor(rest, {2, 3})));
  EXPECT_TRUE(refuses("out.rank is 33", {1, 0}, tensor(rest, std::vector<std::int64_t>(33, 1))));
  EXPECT_TRUE(refuses("out.element_bytes is 8", {1, 0}, tensor(buffer.data<double>(), {3, 2})));
  EXPECT_TRUE(refuses("two elements one address", {1, 0}, tensor(rest, {3, 2}, {1, 2})));
  EXPECT_TRUE(refuses("overlap", {1, 0}, tensor(rest - 1, {3, 2})));
  EXPECT_TRUE(refuses("past 2^47 bytes", {1, 0}, tensor(rest, {3, 2}, {INT64_MAX, 1})));
  EXPECT_TRUE(refuses("out.data is null", {1, 0}, tensor<float>(nullptr, {3, 2})));
}

CLIFFLESS_TEST_ON(Permute, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
