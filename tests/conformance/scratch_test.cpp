// Scratch memory from the caller's workspace or allocator.
#include <future>
#include <map>

#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/forced.hpp"
#include "support/random_case.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

/// Keeps the books for an allocator that serves one stream.
struct Ledger {
  Stream stream = nullptr;
  bool is_exhausted = false;
  int requests = 0;
  std::map<void*, std::size_t> lent = {};

  CudaOptions options() { return {.allocator = {allocate, release, this}}; }
  Context context() { return Context::cuda(stream, options()); }

  static void* allocate(void* user, std::size_t bytes, Stream on) {
    Ledger& ledger = *static_cast<Ledger*>(user);
    EXPECT_EQ(on, ledger.stream);
    ++ledger.requests;
    if (ledger.is_exhausted) return nullptr;
    void* memory = nullptr;
    must(cudaMallocAsync(&memory, bytes, on));
    must(cudaMemsetAsync(memory, static_cast<int>(nan_byte), bytes, on));
    ledger.lent[memory] = bytes;
    return memory;
  }

  static void release(void* user, void* memory, std::size_t bytes, Stream on) {
    Ledger& ledger = *static_cast<Ledger*>(user);
    EXPECT_EQ(on, ledger.stream);
    EXPECT_EQ(ledger.lent[memory], bytes);
    ledger.lent.erase(memory);
    EXPECT_EQ(cudaFreeAsync(memory, on), cudaSuccess);
  }
};

using Scratch = DeviceTest;

TEST_P(Scratch, ComesFromTheAllocatorAndGoesBack) {
  const OwnedStream stream = make_stream();
  Ledger ledger = {.stream = stream.get()};
  for (const GemmCase& gemm_case : typical_cases()) {
    EXPECT_TRUE(GemmTrial(device(), gemm_case).passes(ledger.context()));
    EXPECT_TRUE(ledger.lent.empty());
  }
  EXPECT_GT(ledger.requests, 0);
}

TEST_P(Scratch, IsNotNeededUpToSize64) {
  const auto draw = [](Random& random) { return random_case(random, Sizes::small, Layouts::any); };
  Ledger ledger;
  for (const GemmCase& gemm_case : draw_cases(device(), 15, draw)) {
    const GemmTrial trial(device(), gemm_case);
    ASSERT_TRUE(trial.passes(ledger.context()));
    ASSERT_EQ(ledger.requests, 0) << trial.describe();
  }
}

TEST_P(Scratch, RunningOutIsAnErrorThatPasses) {
  Ledger ledger = {.is_exhausted = true};
  const Context context = forced_context("cublas", ledger.options());
  GemmCase needy = blas_case();
  needy.alpha.on_device = true;
  const GemmTrial trial(device(), needy);
  ASSERT_EQ(
      plan_gemm(context, trial.a.view(), trial.b.view(), trial.c.view(), trial.options()).kernel,
      "cublas");
  EXPECT_TRUE(fails(Status::out_of_memory, "", [&] { trial.run(context); }));
  EXPECT_TRUE(trial.is_untouched());
  ledger.is_exhausted = false;
  EXPECT_TRUE(trial.passes(context));
}

TEST_P(Scratch, StaysInsideTheWorkspace) {
  constexpr std::int64_t band = 1 << 20;
  const Elements guard(Type::f32, band / size_of(Type::f32), guard_byte);
  for (const std::int64_t bytes : {256, 100'096, 4 << 20}) {
    Buffer memory(device(), band + bytes + band);
    memory.tile(guard.bytes());
    const Context context = Context::cuda(
        nullptr,
        {.workspace = memory.data() + band, .workspace_bytes = static_cast<std::size_t>(bytes)});
    for (const GemmCase& gemm_case : typical_cases()) {
      EXPECT_TRUE(GemmTrial(device(), gemm_case).passes(context)) << bytes << " bytes of workspace";
    }
    for (const std::int64_t offset : {std::int64_t{0}, band + bytes}) {
      Elements found = guard;
      memory.read(found.bytes(), offset);
      EXPECT_EQ(found.first_difference(guard), -1) << bytes << " bytes of workspace";
    }
  }
}

TEST_P(Scratch, LessThanCServesAnAlphaOnTheDevice) {
  constexpr std::size_t bytes = 1 << 20;
  Buffer memory(device(), bytes);
  const Context context =
      forced_context("cublas", {.workspace = memory.data(), .workspace_bytes = bytes});
  for (const double alpha : {0, 2}) {
    for (GemmCase gemm_case : {GemmCase{.m = 901, .n = 703, .k = 70},
                               GemmCase{.type = Type::f64,
                                        .m = 300,
                                        .n = 450,
                                        .k = 65,
                                        .batch = {3},
                                        .c = {.transposed = true, .padding = 1}}}) {
      gemm_case.alpha = {.value = alpha, .on_device = true};
      gemm_case.beta = {-1.5};
      EXPECT_TRUE(GemmTrial(device(), gemm_case).passes(context));
    }
  }
}

TEST_P(Scratch, AWorkspaceServesThreadsThatShareItsContext) {
  constexpr std::size_t bytes = 4 << 20;
  const Buffer memory(device(), bytes);
  const Context shared =
      Context::cuda(nullptr, {.workspace = memory.data(), .workspace_bytes = bytes});
  std::vector<GemmTrial> trials;
  trials.reserve(8);
  for (std::uint64_t seed = 0; seed < 8; ++seed)
    trials.emplace_back(device(), GemmCase{.m = 5, .n = 1, .k = 200'000, .seed = seed});
  for (int round = 0; round < 5; ++round) {
    std::vector<std::future<void>> threads;
    threads.reserve(trials.size());
    for (const GemmTrial& trial : trials) {
      threads.push_back(std::async(std::launch::async, [&] {
        for (int call = 0; call < 200; ++call) trial.run(shared);
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
    for (const GemmTrial& trial : trials) ASSERT_TRUE(trial.is_right());
  }
}

CLIFFLESS_TEST_ON(Scratch, Device::cuda);

}  // namespace
}  // namespace cliffless::test
