// powmod and mulmod with numbers shared, strided, in place, and in either memory.
#include <future>

#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

class ModularLayouts : public ModularTest {
 protected:
  ModularCase any_case(Operation operation) {
    const ItemSizes sizes{random.log_uniform(1, 2500), random.log_uniform(1, 100)};
    ModularCase x = awkward_case(random, operation, sizes, 11);
    x.count = random.log_uniform(1, is_gpu() ? 700 : 40);
    x.has_status = random.chance(0.5);
    return x;
  }

  void loosen(ModularCase& x) {
    const int limbs = x.limbs(modulus_argument);
    for (NumberLayout& layout : x.layouts) {
      layout.gap = random.pick({0, 1, 3, 64});
      layout.offset = random.pick({0, 1, 2, 3});
      if (random.chance(0.3)) layout.least_limbs = limbs + random.pick({1, 2, 35});
    }
  }
};

TEST_P(ModularLayouts, EveryWayOfSharing) {
  for (const Operation operation : all_operations) {
    for (const unsigned shared : some_of<unsigned>({0, 1, 2, 3, 4, 5, 6, 7})) {
      for (const Sharing how : {Sharing::by_count, Sharing::by_stride}) {
        ModularCase x = any_case(operation);
        x.share(shared, how);
        ASSERT_TRUE(conforms(device(), x));
      }
    }
  }
}

TEST_P(ModularLayouts, GapsOffsetsAndSpareLimbs) {
  for (std::int64_t drawn = 0; drawn < case_count(80); ++drawn) {
    ModularCase x = any_case(any_operation());
    loosen(x);
    x.share(random.chance(0.5) ? 0 : random.uniform(1, 7),
            random.pick({Sharing::by_count, Sharing::by_stride}));
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLayouts, SmallNumbersInTheWidestViews) {
  for (const Operation operation : all_operations) {
    ModularCase x = awkward_case(random, operation, {70}, 5);
    for (NumberLayout& layout : x.layouts) layout.least_limbs = max_limbs;
    x.layouts[modulus_argument].least_limbs = max_modulus_limbs;
    if (operation == Operation::secret_powmod)
      x.layouts[b_argument].least_limbs = 3;  // all are paid for
    EXPECT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLayouts, InPlaceOfEachInput) {
  for (std::int64_t drawn = 0; drawn < case_count(72); ++drawn) {
    ModularCase x = any_case(all_operations[drawn / 3 % 3]);
    if (random.chance(0.5)) loosen(x);
    const Argument replaced = all_inputs[drawn % 3];
    x.in_place = replaced;
    x.share(random.uniform(0, 7) & ~(1U << replaced));
    if (replaced == b_argument) x.count = std::min<std::int64_t>(x.items(), 11);  // a wide exponent
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLayouts, SquaresInPlace) {
  ModularCase x = awkward_case(random, Operation::mulmod, {1000}, 13);
  for (ModularItem& item : x.pool) item[b_argument] = item[a_argument];
  x.in_place = a_argument;
  for (const OnHost on_host : {OnHost{0}, all_on_host}) {
    const ModularTrial trial(device(), x, on_host);
    const Integers<void> a(trial.view(a_argument));
    mulmod(context(), a, a, Integers<void>(trial.view(modulus_argument)), a);
    EXPECT_TRUE(trial.is_right(expected_results(x)));
  }
}

TEST_P(ModularLayouts, FieldsOfOneRecord) {
  struct Record {
    std::uint64_t base, result, exponent, modulus;
  };
  std::vector<Record> records(100);
  for (std::uint64_t i = 0; i < 100; ++i) records[i] = {i << 33, 1, 2, ~std::uint64_t{0}};
  for (const Device place : {device(), Device::cpu}) {
    const Buffer buffer(place, std::as_bytes(std::span(records)));
    const auto field = [&](int at) {
      return integers(buffer.data<std::uint64_t>() + at, 1).batched(100, 4);
    };
    powmod(context(), field(0), field(2), field(3), field(1));
    std::vector<Record> found(records.size());
    buffer.read(std::as_writable_bytes(std::span(found)));
    for (std::uint64_t i = 0; i < 100; ++i) {
      ASSERT_EQ(found[i].result, 4 * i * i);  // 2^66 is 4 modulo 2^64 - 1
      ASSERT_EQ(found[i].base, records[i].base);
      ASSERT_EQ(found[i].exponent, 2U);
    }
  }
}

TEST_P(ModularLayouts, EveryChoiceOfMemory) {
  for (OnHost on_host = 0; on_host <= (is_gpu() ? all_on_host : 0); ++on_host) {
    ModularCase x = any_case(any_operation());
    loosen(x);
    x.share(random.uniform(0, 7));
    ASSERT_TRUE(ModularTrial(device(), x, on_host).passes(context(), expected_results(x)))
        << "\non the host: " << on_host << '\n'
        << x.describe();
  }
}

TEST_P(ModularLayouts, ZeroModuli) {
  for (std::int64_t drawn = 0; drawn < case_count(30); ++drawn) {
    ModularCase x = awkward_case(random, any_operation(), {random.log_uniform(1, 3000)}, 101);
    for (std::int64_t zeros = random.uniform(1, 3); zeros > 0; --zeros)
      x.pool[random.pick<std::int64_t>({0, 100, random.uniform(1, 99)})][modulus_argument] = 0;
    x.count = random.pick({101, 1000});
    x.has_status = drawn % 4 != 3;
    x.layouts[result_argument].least_limbs = x.limbs(modulus_argument) + random.pick({0, 2});
    if (drawn % 5 == 4) {
      x.pool[0][modulus_argument] = 0;
      x.share(1U << modulus_argument | random.uniform(0, 3));
    }
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLayouts, AnEmptyBatchOnlySetsTheStatus) {
  for (const Operation operation : all_operations) {
    for (const bool has_status : {false, true}) {
      ModularCase x{
          .operation = operation, .pool = {{2, 3, 0}}, .count = 0, .has_status = has_status};
      x.share(1U << modulus_argument);
      EXPECT_TRUE(conforms(device(), x));
    }
  }
}

TEST_P(ModularLayouts, OneContextServesManyThreads) {
  const Context shared = context();
  std::vector<std::future<testing::AssertionResult>> callers;
  for (const OnHost on_host : {OnHost{0}, all_on_host, OnHost{0}, all_on_host}) {
    callers.push_back(std::async(
        std::launch::async, [&shared, on_host, where = device(), x = any_case(any_operation())] {
          const std::vector<Number> expected = expected_results(x);
          ModularTrial trial(where, x, on_host);
          testing::AssertionResult result = testing::AssertionSuccess();
          for (int round = 0; round < 5 && result; ++round) {
            trial.restore();
            result = trial.passes(shared, expected);
          }
          return result;
        }));
  }
  for (auto& caller : callers) EXPECT_TRUE(caller.get());
}

TEST_P(ModularLayouts, APlanRunsNothing) {
  for (const Operation operation : all_operations) {
    const ModularCase x{.operation = operation, .pool = {{2, 3, 5}, {2, 3, 0}}, .has_status = true};
    const ModularTrial trial(device(), x);
    const Plan plan = trial.plan(context());
    EXPECT_NE(plan.kernel, "");
    EXPECT_NE(plan.reason, "");
    EXPECT_TRUE(trial.is_untouched());
  }
}

TEST_P(ModularLayouts, TheCheckCanFail) {
  const ModularCase x{.pool = {{2, 3, 5}, {3, 3, 7}}};
  const ModularTrial trial(device(), x);
  EXPECT_FALSE(trial.is_right(expected_results(x)));
  EXPECT_FALSE(trial.passes(context(), std::vector<Number>{3, 5}));
  EXPECT_TRUE(trial.is_right(std::vector<Number>{3, 6}));
  EXPECT_FALSE(trial.is_untouched());
}

CLIFFLESS_TEST_ON(ModularLayouts, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
