// The rules on recordings of real runs: as they are, and with one fact changed.
#include "binary/names.hpp"
#include "cases.hpp"
#include "explain/explanation.hpp"
#include "explain/verdict.hpp"
#include "recorded.hpp"
#include "trace/metrics.hpp"

namespace {

using namespace cliffless;
using findings::Finding;
using trace::Trace;

std::vector<Finding> findings_in(Trace trace) {
  return explain::explain(std::move(trace)).findings;
}

Ids ids_in(Trace trace) {
  Ids ids;
  for (const Finding& finding : findings_in(std::move(trace))) ids.emplace(name_of(finding.id));
  return ids;
}

std::string messages_in(Trace trace) {
  std::string text;
  for (const Finding& finding : findings_in(std::move(trace)))
    text += finding.kernel + ": " + finding.message() + '\n';
  return text;
}

void expect_words(const Trace& trace, std::initializer_list<const char*> phrases) {
  const std::string text = messages_in(trace);
  for (const char* phrase : phrases) EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, text);
}

/// As if one program had run them all, each in a process of its own.
Trace together(std::initializer_list<const char*> names) {
  Trace all;
  for (const char* name : names)
    all.processes[all.processes.size()] = recorded(name).processes.begin()->second;
  return all;
}

class Recorded : public testing::TestWithParam<Case> {};

TEST_P(Recorded, HasItsFindingsAndNoOthers) {
  const Trace trace = recorded(GetParam().name);
  EXPECT_EQ(trace.damaged_lines, 0);
  EXPECT_GT(explain::explain(trace).time.busy, 0);
  EXPECT_EQ(ids_in(trace), GetParam().findings) << messages_in(trace);
}

INSTANTIATE_TEST_SUITE_P(Explain, Recorded, testing::ValuesIn(all_cases()), name_of_case);

TEST(Rules, AFailedLaunchNamesItsLimit) {
  expect_words(recorded("launch-failed"),
               {"add_one(float*): 6 launches", "blocks of 64x64",
                "at most 1024 threads, and this has 4096", "timed it all the same"});
  expect_words(recorded("failed-launches"),
               {"65535 blocks in y", "must be at least 1", "z dimension may be at most 64",
                "opts in to more, and this asks for 60000", "at most 232448 bytes",
                "launch bounds are 128 threads a block, and this has 256"});
  expect_words(recorded("illegal-address"), {"An earlier kernel crashed"});
}

TEST(Rules, ALaunchMayFailForItsRegistersOrForAReasonThatOnlyTheDriverKnows) {
  Trace trace = recorded("launch-failed");
  for (auto& launch : records_in<trace::FailedLaunch>(trace))
    launch.configuration.block = {32, 32, 1};
  expect_words(trace, {"The driver says: \"Requested block size"});
  records_in<trace::Code>(trace).front().kernel.registers = 72;
  expect_words(trace, {"With 72 registers a thread, a block may have at most 896 threads"});
}

TEST(Rules, LowOccupancyNamesItsLimiterAndTheNextStep) {
  expect_words(recorded("low-occupancy"), {"4 of its 64 warps", "limited by shared memory",
                                           "12%, with at most 115712 bytes of shared memory"});
}

TEST(Rules, AKernelWithAPipelineOfItsOwnNeedsFewWarps) {
  Trace trace = recorded("low-occupancy");
  for (auto& code : records_in<trace::Code>(trace)) code.kernel.mix.is_pipelined = true;
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, CountersAcquitASpillThatSeldomRuns) {
  Trace trace = recorded("register-spill-counted");
  for (auto& count : records_in<trace::Count>(trace)) {
    if (count.metric == trace::metric::local_loads || count.metric == trace::metric::local_stores)
      count.value /= 1000;
  }
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, ALibrarysKernelsAreNotJudged) {
  Trace trace = recorded("too-few-blocks");
  for (auto& origin : records_in<trace::Origin>(trace)) origin.library = "cuDNN";
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, PtxThatIsLaunchedThroughTheDriverIsCompiledOnPurpose) {
  Trace trace = recorded("ptx-jit");
  for (auto& origin : records_in<trace::Origin>(trace)) origin.uses_runtime = false;
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, TracingIsNoColdStart) {
  Trace trace = recorded("cold-start");
  const trace::Timing timing = records_in<trace::Timing>(trace).front();
  records_in<trace::Stall>(trace).push_back(
      {timing.start, timing.stop - timing.start, trace::Stall::Cause::tracing});
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, AKernelWhoseGridChangesIsNotTimedOnce) {
  Trace trace = recorded("single-sample-mended");
  auto& launches = records_in<trace::Launch>(trace);
  for (auto& operation : records_in<trace::Operation>(trace)) {
    trace::Launch launch = launches.front();
    operation.launch = launch.id = launches.size();
    launch.configuration.grid[0] += launch.id;
    launches.push_back(launch);
  }
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, ALibraryCliffSaysWhatIsToGain) {
  Trace trace = recorded("library-cliff");
  expect_words(trace, {"cublasSgemmStridedBatched f32 3x3x3 NN batch 500000", "times as fast",
                       "cliffless run"});
  records_in<trace::Trial>(trace).front().seconds = 1;
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, FailuresComeFirstAndThenTheCostliest) {
  std::vector<std::string_view> order;
  for (const Finding& finding : findings_in(
           together({"single-sample", "register-spill", "too-few-blocks", "launch-failed"})))
    order.push_back(name_of(finding.id));
  EXPECT_EQ(order, (std::vector<std::string_view>{"launch-failed", "too-few-blocks",
                                                  "register-spill", "single-sample"}));
}

TEST(Rules, AFlawThatCostsLittleOfTheRunIsLeftOut) {
  EXPECT_EQ(ids_in(together({"bank-conflict", "too-few-blocks"})), Ids{"too-few-blocks"});
}

TEST(Rules, ProcessesWithTheSameFlawShareOneFinding) {
  const auto one = findings_in(recorded("launch-bound"));
  const auto two = findings_in(together({"launch-bound", "launch-bound"}));
  ASSERT_EQ(two.size(), 1);
  EXPECT_DOUBLE_EQ(two[0].seconds.value_or(0), 2 * one[0].seconds.value_or(1));
}

TEST(Rules, ALaunchWithTooManyRegistersNeverStarted) {
  const Trace trace = recorded("too-many-registers");
  expect_words(trace, {"at most 768 threads, and this has 800"});
  EXPECT_FALSE(explain::explain(trace).has_unfinished_work);
}

TEST(Rules, CopiesAreNotBlamedBesideKernelsThatNeverRan) {
  Trace trace = recorded("transfer-bound");
  records_in<trace::FailedLaunch>(trace).emplace_back();
  EXPECT_EQ(ids_in(trace), Ids{"launch-failed"});
}

TEST(Rules, TheTableHasAllTheLoadingThatAFindingHas) {
  Trace trace = recorded("cold-start");
  const auto is_loading = [](const auto& stall) {
    return stall.cause != trace::Stall::Cause::tracing;
  };
  std::erase_if(records_in<trace::Stall>(trace), is_loading);  // as for a library
  const auto explanation = explain::explain(trace);
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_GE(explanation.time.loading, explanation.findings[0].seconds.value_or(1));
}

TEST(Rules, FindingsPointAtTheirLines) {
  for (const auto& [name, text] :
       std::map<std::string, std::string>{{"allocation-in-loop", "cudaMalloc("},
                                          {"tiny-copies", "cudaMemcpy("},
                                          {"setup-in-loop", "cudaHostRegister("},
                                          {"scattered-constants", "weights["},
                                          {"needless-sync", "cudaDeviceSynchronize"},
                                          {"launch-bound", "add_one<<<"},
                                          {"too-many-registers", "<<<1, 800>>>"},
                                          {"host-clock", "steady_clock::now() - start"},
                                          {"library-cliff", "cublasSgemmStridedBatched"},
                                          {"f64-arithmetic", "Literal(0.9)"},
                                          {"uncoalesced", "out[x * side + y]"},
                                          {"small-transpose", "box[threadIdx.x][row]"},
                                          {"atomic-contention", "atomicAdd(total, data[i])"}}) {
    std::string lines;
    const Finding first = findings_in(recorded(name)).at(0);
    for (const findings::Line& line : first.lines) lines += line.text;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, lines) << name;
  }
}

TEST(Rules, AWaitMayBeForManagedMemoryOrALibrarys) {
  Trace managed = recorded("needless-sync"), librarys = managed;
  for (auto& footprint : records_in<trace::Footprint>(managed)) footprint.is_host_visible = true;
  for (auto& call : records_in<trace::HostCall>(librarys)) call.site = 0;
  EXPECT_EQ(ids_in(managed), Ids());
  EXPECT_EQ(ids_in(librarys), Ids());
}

TEST(Rules, OurOwnWalksOfTheStackHideNoWait) {
  constexpr trace::Nanoseconds walk = 200'000;
  Trace trace = recorded("needless-sync");
  auto& operations = records_in<trace::Operation>(trace);
  auto& stalls = records_in<trace::Stall>(trace);
  stalls.clear();
  for (const auto& call : records_in<trace::HostCall>(trace)) {
    const auto next =
        std::ranges::upper_bound(operations, call.correlation, {}, &trace::Operation::correlation);
    if (call.site == 0 || call.type != trace::HostCall::Type::wait || next == operations.end())
      continue;
    stalls.push_back({next->start, walk, trace::Stall::Cause::tracing});
    for (auto later = next; later != operations.end(); ++later) later->start += walk;
  }
  ASSERT_EQ(ids_in(trace), Ids{"needless-sync"});
  EXPECT_EQ(findings_in(trace)[0].lines.size(), 1);
}

TEST(Rules, AClockMayTimeTheLaunchOnPurpose) {
  Trace trace = recorded("host-clock");
  for (auto& timing : records_in<trace::Timing>(trace)) {
    ++timing.later_reads;
    timing.last_read += 1'000'000;
  }
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, WhatMeasureTimesIsTheMainPartAndNeedsNoJudging) {
  Trace trace = recorded("pageable-copy");
  for (const auto& operation : records_in<trace::Operation>(trace)) {
    if (operation.type != trace::Operation::Type::kernel) continue;
    records_in<trace::Timing>(trace).push_back({.first = operation.correlation,
                                                .last = operation.correlation + 1,
                                                .timer = trace::Timing::Timer::measure});
  }
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, ALoopThatPollsTheClockMissesNothing) {
  Trace trace = recorded("host-clock");
  for (auto& timing : records_in<trace::Timing>(trace)) {
    timing.later_reads = 1000;
    timing.last_read = timing.stop;
  }
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, OneSmallTimingDoesNotHideALoop) {
  Trace trace = recorded("launch-bound");
  const trace::Correlation call = records_in<trace::Operation>(trace).back().correlation;
  records_in<trace::Timing>(trace).push_back(
      {.first = call, .last = call + 1, .timer = trace::Timing::Timer::measure});
  EXPECT_EQ(ids_in(trace), Ids{"launch-bound"});
}

TEST(Rules, StreamsSideBySideAreTimedRightly) {
  Trace trace = recorded("single-sample-mended");
  auto& operations = records_in<trace::Operation>(trace);
  const trace::Operation kernel = operations.back();
  operations.clear();
  for (std::uint32_t i = 0; i < 400; ++i) {
    operations.push_back({.start = kernel.start + i % 100 * kernel.duration,
                          .duration = kernel.duration,
                          .correlation = 1 + i,
                          .stream = i / 100});
  }
  std::ranges::stable_sort(operations, {}, &trace::Operation::start);
  records_in<trace::Timing>(trace) = {{kernel.start, kernel.start, 0, 401, 100 * kernel.duration}};
  EXPECT_EQ(ids_in(trace), Ids());
}

TEST(Rules, IndependentCallsAreNoChain) {
  Trace trace = recorded("fusable-chain");
  for (auto& launch : records_in<trace::LibraryLaunch>(trace)) launch.is_chained = false;
  EXPECT_EQ(ids_in(trace), Ids{"library-cliff"});
}

TEST(Rules, F64CostsMoreOnAGamingCard) {
  Trace trace = recorded("f64-arithmetic");
  const double on_h100 = findings_in(trace).at(0).seconds.value_or(1);
  records_in<trace::Device>(trace).front().sm = 89;
  expect_words(trace, {"64 times as long"});
  EXPECT_GT(findings_in(trace).at(0).seconds, on_h100);
}

explain::Verdict verdict_in(const std::string& name, std::size_t kernel = 0) {
  return verdict_on(explain::explain(recorded(name)).kernels.at(kernel))
      .value_or(explain::Verdict());
}

TEST(Verdict, NamesTheBound) {
  for (const auto& [name, bound] :
       std::map<std::string, std::string>{{"fast-with-few-warps-counted", "device-memory"},
                                          {"memory-imbalance-mended", "l2"},
                                          {"bank-conflict", "shared-memory"},
                                          {"arithmetic-with-few-warps-counted", "f32"},
                                          {"f64-arithmetic-counted", "special"},
                                          {"atomic-contention", "atomics"},
                                          {"low-occupancy-counted", "latency"},
                                          {"small-grids-side-by-side-counted", "latency"},
                                          {"launch-bound", "launch"},
                                          {"broadcasts", ""}})
    EXPECT_EQ(verdict_in(name).bound, bound) << name;
}

TEST(Verdict, SaysWhyTilesGainLittle) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "the caches already do what tiles",
                      verdict_in("broadcasts-counted", 0).text);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "shared memory and L1 are one unit",
                      verdict_in("broadcasts-counted", 1).text);
}

TEST(Names, OfPyTorchSayWhatTheKernelDoes) {
  EXPECT_EQ(binary::brief(
                "at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, "
                "float, float, "
                "at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >(int)"),
            "elementwise MulFunctor");
  EXPECT_EQ(binary::brief("at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, "
                          "at::native::MeanOps<float> > >()"),
            "reduce MeanOps");
  EXPECT_EQ(binary::brief("at::native::(anonymous namespace)::triu_tril_kernel<float, int>(int)"),
            "triu_tril_kernel");
}

TEST(Counters, PlaceAKernelOnTheRoofline) {
  const auto kernels = explain::explain(recorded("arithmetic-with-few-warps-counted")).kernels;
  const explain::Counters counters = kernels.at(0).counters.value_or(explain::Counters());
  const auto point = counters.roofline().value_or(explain::RooflinePoint());
  EXPECT_EQ(point.unit, "f32");
  // Blocks, threads, chains, steps, and two operations in an FMA.
  EXPECT_NEAR(point.rate * counters.seconds() / (4.0 * 132 * 256 * 8 * 8192 * 2), 1, 0.01);
  EXPECT_NEAR(point.rate / point.roof(kernels[0].device.bandwidth), 0.9, 0.1);
}

TEST(Timeline, StaysSmallAndLosesNoOperation) {
  Trace trace = recorded("single-sample");
  auto& operations = records_in<trace::Operation>(trace);
  for (std::uint32_t i = 0; operations.size() < 50'000; ++i)
    operations.push_back(
        {.start = operations.back().end() + 1000, .duration = 2000, .stream = 7 + i % 3});
  std::size_t bars = 0;
  std::size_t shown = 0;
  for (const explain::Lane& lane : explain::explain(trace).timeline.lanes) {
    bars += lane.bars.size();
    for (const explain::Bar& bar : lane.bars) shown += lane.name == "host" ? 0 : bar.count;
  }
  EXPECT_EQ(shown, operations.size());
  EXPECT_LT(bars, 8000);
}

}  // namespace
