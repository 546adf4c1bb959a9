// The kernels that serve most middling products: the general one, its form for warpgroups, and the
// persistent one.
#include "support/forced.hpp"
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

class General : public DeviceTest {
 protected:
  /// `adjust` gives a case with random layouts its sizes.
  static void check(std::int64_t usual, Layouts layouts, void (*adjust)(GemmCase&, Random&),
                    const char* name = "general") {
    const auto draw = [&](Random& random) {
      GemmCase x = random_case(random, Sizes::large, layouts);
      draw_edge_and_scalars(random, x);
      adjust(x, random);
      return x;
    };
    EXPECT_TRUE(all_served_by(name, device(), draw_cases(device(), usual, draw)));
  }
};

/// For a kernel that only Hopper has, and a type that it takes.
template <const char* name, Type type>
class OnHopper : public General {
 protected:
  static void check(std::int64_t usual, Layouts layouts, void (*adjust)(GemmCase&, Random&)) {
    if (!can_serve(name, {.type = type, .m = 80, .n = 80, .k = 80}))
      GTEST_SKIP() << "it needs sm_90a";
    General::check(usual, layouts, adjust, name);
  }
};

constexpr char warpgroup[] = "warpgroup";
constexpr char persistent[] = "persistent";
using Warpgroup = OnHopper<warpgroup, Type::f16>;
using Persistent = OnHopper<persistent, Type::f64>;

TEST_P(General, AnyLayouts) {
  check(30, Layouts::any, [](GemmCase& x, Random& random) {
    x.m = random.log_uniform(65, 300);
    x.n = random.log_uniform(33, 300);
    x.k = random.log_uniform(33, 300);
  });
}

/// These get the largest block tiles.
TEST_P(General, BatchesThatFillTheCard) {
  check(5, Layouts::blas, [](GemmCase& x, Random& random) {
    x.m = random.uniform(200, 400);
    x.n = random.uniform(200, 400);
    x.k = random.uniform(33, 150);
    x.batch = {random.uniform(20, 27)};
  });
}

TEST_P(General, SplitsOfALongK) {
  check(8, Layouts::blas, [](GemmCase& x, Random& random) {
    x.m = random.uniform(33, 100);
    x.n = random.uniform(33, 100);
    x.k = random.log_uniform(500, 4000);
    x.batch = {random.uniform(1, 3)};
  });
}

/// Under memcheck, this finds a vector that passes an operand's end.
TEST_P(General, OperandsThatEndWithinAVector) {
  check(8, Layouts::dense, [](GemmCase& x, Random& random) {
    for (std::int64_t* side : {&x.m, &x.n, &x.k}) *side = random.uniform(200, 260) | 1;
    x.batch = {12};
    x.edge = Edge::ends_with_allocation;
  });
}

TEST_P(Warpgroup, AnyAlignment) {
  check(16, Layouts::blas, [](GemmCase& x, Random& random) {
    x.type = random.pick({Type::f16, Type::bf16});
    x.m = random.log_uniform(40, 600);
    x.n = random.log_uniform(40, 600);
    x.k = random.chance(0.2) ? 64 * random.uniform(3, 5) : random.uniform(130, 400);
    x.batch = {random.log_uniform(1, 1 + 1'500'000 / (x.m * x.n))};
    if (random.chance(0.3)) x.a.indirect = x.b.indirect = x.c.indirect = true;
    if (random.chance(0.05)) x.alpha = {0, true};
  });
}

/// A block takes several of the largest block tiles in turn.
TEST_P(Warpgroup, MoreLargeBlockTilesThanMultiprocessors) {
  check(2, Layouts::blas, [](GemmCase& x, Random& random) {
    x.type = random.pick({Type::f16, Type::bf16});
    x.m = random.uniform(161, 192);
    x.n = random.uniform(161, 192);
    x.k = random.uniform(130, 330);
    x.batch = {random.uniform(350, 390)};
  });
}

TEST_P(Persistent, AnyLayouts) {
  check(40, Layouts::any, [](GemmCase& x, Random& random) {
    x.type = random.pick({Type::f32, Type::f64});
    x.m = random.log_uniform(16, 300);
    x.n = random.log_uniform(16, 300);
    x.k = random.log_uniform(1, 300);
    // c needs a unit stride.
    x.c.step = 1;
    x.c.interleaved = false;
    x.c.reversed &= x.c.transposed ? ~col_axis : ~row_axis;
  });
}

/// A short k has fewer steps than the ring has stages, and an alpha of 0 has none.
TEST_P(Persistent, ManyBlockTilesForEachBlock) {
  check(8, Layouts::blas, [](GemmCase& x, Random& random) {
    x.type = random.pick({Type::f32, Type::f64});
    x.m = random.uniform(65, 150);
    x.n = random.uniform(65, 150);
    x.k = random.log_uniform(2, 100);
    x.batch = {random.uniform(280, 420)};
    if (random.chance(0.15)) x.alpha = {0, true};
  });
}

CLIFFLESS_TEST_ON(Persistent, Device::cuda);
CLIFFLESS_TEST_ON(General, Device::cuda);
CLIFFLESS_TEST_ON(Warpgroup, Device::cuda);

}  // namespace
}  // namespace cliffless::test
