// What the modular operations promise only on a GPU.
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "cliffless/measure.hpp"
#include "support/captured_work.hpp"
#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

testing::AssertionResult runs_only_when_replayed(const ModularCase& x) {
  ModularTrial trial(Device::cuda, x);
  const CapturedWork call([&](const Context& context) { trial.run(context); });
  const std::vector<Number> expected = expected_results(x);
  testing::AssertionResult result = trial.is_untouched();
  for (int replay = 0; replay < 2 && result; ++replay) {
    trial.restore();
    call.launch();
    result = trial.is_right(expected);
  }
  return result ? result : result << '\n' << x.describe();
}

using ModularOnGpu = ModularTest;

TEST_P(ModularOnGpu, IsCapturedInAGraph) {
  for (std::int64_t drawn = 0; drawn < case_count(24); ++drawn) {
    const std::int64_t bits = random.log_uniform(32, 32 * max_modulus_limbs);
    ModularCase x = awkward_case(random, all_operations[drawn % 3], {bits, 70}, 13);
    x.count = random.log_uniform(1, 20'000);
    x.share(drawn % 8);
    x.has_status = random.chance(0.7);
    if (random.chance(0.3)) x.pool[5][modulus_argument] = 0;
    ASSERT_TRUE(runs_only_when_replayed(x));
  }
}

TEST_P(ModularOnGpu, HostDataWaitsForEarlierWorkOnTheStream) {
  const OwnedStream stream = make_stream();
  const Context gpu = Context::cuda(stream.get());
  ModularCase slow = awkward_case(random, Operation::powmod, {1024, 1024}, 13);
  slow.count = 2000;
  slow.layouts[a_argument].least_limbs = slow.limbs(modulus_argument);
  const ModularTrial first(device(), slow);
  const ModularTrial second(device(), slow, all_on_host);
  const std::vector<Number> expected = expected_results(slow);
  const std::uint32_t one = 1;

  first.run(gpu);
  mulmod(gpu, Integers<void>(first.view(result_argument)), integers(&one, 1),
         Integers<void>(second.view(modulus_argument)),
         Integers<void>(second.view(result_argument)));
  EXPECT_TRUE(second.is_right(expected));
}

TEST_P(ModularOnGpu, AHostModulusMayStillBeOnItsWay) {
  const OwnedStream stream = make_stream();
  std::uint32_t modulus = 0;
  const auto write_late = [](void* to) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    *static_cast<std::uint32_t*>(to) = 7;
  };
  const Context gpu = Context::cuda(stream.get());
  const std::uint32_t three = 3;
  std::uint32_t result = 0;
  must(cudaLaunchHostFunc(stream.get(), write_late, &modulus));
  powmod(gpu, integers(&three, 1), integers(&three, 1), integers(&modulus, 1),
         integers(&result, 1));
  EXPECT_EQ(result, 6U);
}

TEST_P(ModularOnGpu, PinnedMemoryIsDoneOnReturn) {
  constexpr std::uint32_t count = 50'000;
  void* memory = nullptr;
  must(cudaMallocHost(&memory, count * sizeof(std::uint32_t)));
  const std::shared_ptr<void> owner(memory, cudaFreeHost);
  const std::span numbers(static_cast<std::uint32_t*>(memory), count);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::uint32_t two = 2;
  const std::uint32_t modulus = 1'000'003;
  const auto view = integers(numbers.data(), 1).batched(count);
  powmod(context(), view, integers(&two, 1), integers(&modulus, 1), view);
  for (std::uint32_t i = count; i-- > 0;) ASSERT_EQ(numbers[i], i * i % modulus) << i;
}

TEST_P(ModularOnGpu, TakesAnyWorkspace) {
  for (const std::int64_t bytes : {256, 100'000, 4'000'000}) {
    const Buffer workspace(device(), bytes);
    const Context gpu = Context::cuda(
        nullptr,
        {.workspace = workspace.data(), .workspace_bytes = static_cast<std::size_t>(bytes)});
    for (const unsigned shared : {0U, 1U << a_argument | 1U << modulus_argument}) {
      ModularCase x = awkward_case(random, Operation::powmod, {2048, 100}, 13);
      x.count = 300;
      x.share(shared);
      for (const OnHost on_host : {OnHost{0}, all_on_host})
        ASSERT_TRUE(ModularTrial(device(), x, on_host).passes(gpu, expected_results(x)))
            << bytes << " bytes";
    }
  }
}

/// They serve only a batch that fills the card, and leave an even modulus to another kernel.
TEST_P(ModularOnGpu, TilesAgree) {
  const std::int64_t processors = describe_device(context()).processors;
  int tiled = 0;
  for (const int bits : some_of<int>({481, 512, 900, 1024, 1400, 1536, 2017, 2048})) {
    for (const Operation operation :
         {Operation::powmod, Operation::secret_powmod, Operation::signed_powmod}) {
      ModularCase x = awkward_case(
          random, operation, {bits, 400, random.chance(0.8) ? Parity::odd : Parity::even}, 101);
      if (random.chance(0.2)) x.pool[0][modulus_argument] = all_ones(bits);
      if (random.chance(0.3)) x.pool[7][a_argument] = random_number(random, 3 * bits);
      x.count = 768 * processors + random.pick({0, 5, -45, 20'000});
      x.share(1U << modulus_argument | random.uniform(0, 1) << b_argument);
      x.has_status = true;
      if (random.chance(0.3)) x.in_place = a_argument;
      tiled += ModularTrial(device(), x).plan(context()).kernel == "tile" ? 1 : 0;
      ASSERT_TRUE(conforms(device(), x));
    }
  }
  if (tiled == 0) GTEST_SKIP() << "this card's plans take no tiles for these";
}

TEST_P(ModularOnGpu, StepsAreCapturedInAGraph) {
  for (const Operation operation :
       {Operation::signed_powmod, Operation::invmod, Operation::is_probable_prime}) {
    ModularCase x = awkward_case(random, operation, {200, 40, Parity::odd}, 101);
    x.count = 5000;
    x.has_status = operation != Operation::is_probable_prime;
    ASSERT_TRUE(runs_only_when_replayed(x));
  }
}

TEST_P(ModularOnGpu, AStatusInHostMemoryIsSetOnReturn) {
  const std::array<std::uint32_t, 5> numbers = {3, 4, 5, 6, 10};
  const Buffer buffer(device(), std::as_bytes(std::span(numbers)));
  const auto values = integers(buffer.data<std::uint32_t>(), 1).batched(4);
  std::int64_t status = 7;
  invmod(context(), values, integers(buffer.data<std::uint32_t>() + 4, 1), values, {&status});
  EXPECT_EQ(status, 1);
}

CLIFFLESS_TEST_ON(ModularOnGpu, Device::cuda);

[[noreturn]] void capture_and_exit(Random& random) {
  ModularCase x = awkward_case(random, Operation::powmod, {2048, 100}, 13);
  x.count = 1000;
  x.has_status = true;
  const testing::AssertionResult result = runs_only_when_replayed(x);
  std::cerr << result.message();
  std::exit(result ? 0 : 1);
}

using FreshProcessModular = ModularTest;

TEST_P(FreshProcessModular, IsCapturedAsTheFirstCall) {
  EXPECT_EXIT(capture_and_exit(random), testing::ExitedWithCode(0), "");
}

CLIFFLESS_TEST_ON(FreshProcessModular, Device::cuda);

}  // namespace
}  // namespace cliffless::test
