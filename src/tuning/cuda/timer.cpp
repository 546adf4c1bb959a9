#include "tuning/cuda/timer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "gemm/cublas/launch.hpp"
#include "gemm/launch.hpp"
#include "linalg/launch.hpp"
#include "measure/cuda/event.hpp"
#include "measure/cuda/kernels.hpp"
#include "measure/cuda/probe.hpp"
#include "support/fail.hpp"
#include "tuning/cuda/arena.hpp"
#include "tuning/cuda/solvable.hpp"

namespace cliffless::cuda {
namespace {

using plan::Trial;

/// So many are queued before the first may start. More would fill the driver's queue.
constexpr std::size_t trials_at_once = 16;

constexpr std::size_t scalar_bytes = size_of(Type::c128);

/// Some calls in a row.
struct Run {
  std::function<void()> call;
  int calls = 1;
  double* microseconds = nullptr;
};

class CudaTimer final : public plan::Timer {
 public:
  explicit CudaTimer(const Queue& queue) : queue_(queue) {
    probe_->fill(scalars_.get(), 0, scalar_bytes);
    launch_write_numbers(scalars_.get() + scalar_bytes, scalar_bytes, queue_.stream);
    // A run takes its overhead and its calls, so two runs tell both.
    std::array<double, 2> times{};
    const auto nothing = [this] { probe_->launch_nothing(); };
    const std::array runs = {Run{nothing, 2, times.data()}, Run{nothing, 10, &times[1]}};
    std::array<double, 9> overheads{};
    for (double& overhead : overheads) {
      time_runs(runs);
      overhead = (times[0] - times[1]) * 2.5;
    }
    std::ranges::sort(overheads);
    overhead_microseconds_ = std::max(overheads[overheads.size() / 2], 0.0);
  }

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }

  double f64_fmas_per_microsecond() override {
    double operations = 0, microseconds = 0;
    const auto loop = [&] {
      operations = launch_fma_loop(Type::f64, queue_.device.card.multiprocessors, queue_.stream);
    };
    loop();
    time_runs({{{loop, 2, &microseconds}}});
    return operations / 2 / microseconds;
  }

  std::vector<double> time(const GemmProblem& problem, std::span<const Trial> trials) override {
    a_.prepare(problem.a, problem.m, problem.k, problem);
    b_.prepare(problem.b, problem.k, problem.n, problem);
    c_.prepare(problem.c, problem.m, problem.n, problem);
    if (problem.bias.data != nullptr) bias_.prepare(problem.bias, problem.m, problem.n, problem);
    std::vector<double> times(trials.size(), HUGE_VAL);
    std::vector<Run> runs;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      constexpr double enough_microseconds = 100;
      const double calls =
          std::clamp(enough_microseconds / trials[i].expected_microseconds, 1.0, 8.0);
      if (auto call = call_of(problem, trials[i].route))
        runs.push_back({std::move(call), static_cast<int>(std::ceil(calls)), &times[i]});
    }
    time_all(runs);
    return times;
  }

  std::vector<double> time(std::span<const linalg::Launch> launches) override {
    std::vector<double> times(launches.size());
    std::vector<Run> runs;
    reserve_scratch(capacity_ / 2 * 3);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const linalg::Launch launch = placed(launches[i]);
      if (i == 0) launch_write_solvable(launch.arguments.problem, queue_.stream);
      runs.push_back({[this, launch] { launch_linalg(launch, queue_); }, 1, &times[i]});
    }
    time_all(runs);
    return times;
  }

 private:
  void time_all(std::span<const Run> runs) {
    for (std::size_t first = 0; first < runs.size(); first += trials_at_once)
      time_runs(runs.subspan(first, std::min(trials_at_once, runs.size() - first)));
  }

  /// What is written here stays out of the inputs of products.
  linalg::Launch placed(linalg::Launch launch) {
    linalg::Arguments& args = launch.arguments;
    const auto place = [](Operand& operand, linalg::Transfer& transfer, const char* address) {
      if (operand.data == nullptr) return;
      operand.data = address;
      transfer.address = reinterpret_cast<std::uint64_t>(address);
    };
    const std::size_t half = capacity_ / 512 * 256;
    place(args.problem.a, args.a, scratch_.get());
    place(args.problem.result, args.result, scratch_.get() + half);
    place(args.problem.b, args.b, b_.data());
    place(args.problem.pivots, args.pivots, scratch_.get() + 2 * half);
    place(args.problem.reals, args.reals, scratch_.get() + 2 * half);
    return launch;
  }

  GemmProblem placed(GemmProblem problem) {
    problem.a.data = a_.next_place();
    problem.b.data = b_.next_place();
    problem.c.data = c_.next_place();
    if (problem.bias.data != nullptr) problem.bias.data = bias_.next_place();
    // A beta on the device is mostly 0, and an alpha never is.
    if (problem.beta.pointer != nullptr) problem.beta.pointer = scalars_.get();
    if (problem.alpha.pointer != nullptr) problem.alpha.pointer = scalars_.get() + scalar_bytes;
    return problem;
  }

  void reserve_scratch(std::size_t bytes) {
    if (bytes <= scratch_bytes_) return;
    scratch_ = probe_->allocate(bytes);
    scratch_bytes_ = bytes;
  }

  /// Empty if it needs cuBLAS, and that is missing or refuses.
  std::function<void()> call_of(const GemmProblem& problem, const plan::Route& route) {
    auto ours = [this, &problem, route] { launch(placed(problem), route, scratch_.get(), queue_); };
    if (route.launch && !route.launch->uses_cublas()) {
      reserve_scratch(scratch_bytes(problem, route, queue_));
      return ours;
    }
    const GemmProblem aligned = plan::with_aligned_pointers(problem);
    const auto calls = plan::plan_cublas_calls(aligned, plan::cublas_workspace_bytes);
    if (!has_cublas() || (!route.launch && calls.obstacle != nullptr)) return {};
    try {
      reserve_scratch(route.launch ? scratch_bytes(problem, route, queue_)
                                   : cublas_scratch_bytes(aligned, calls, queue_));
      std::function<void()> call = ours;
      if (!route.launch)
        call = [this, aligned, calls] {
          launch_cublas(placed(aligned), calls, scratch_.get(), queue_);
        };
      call();  // cuBLAS loads a kernel when it is first needed, which may wait for the stream
      return call;
    } catch (const Error&) {
      probe_->wait();  // throws if the device itself has failed
      return {};
    }
  }

  void time_runs(std::span<const Run> runs) {
    const auto queue_all = [&] {
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (runs[i].calls > 1) runs[i].call();  // a short call would feel the fetching of its code
        starts_.at(i).record(queue_.stream);
        for (int call = 0; call < runs[i].calls; ++call) runs[i].call();
        stops_.at(i).record(queue_.stream);
      }
    };
    constexpr int most_attempts = 3;
    for (int i = 0; i < most_attempts && probe_->time_on_device(queue_all).host_time; ++i) continue;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const double all = stops_[i].seconds_since(starts_[i]) * 1e6;
      *runs[i].microseconds = std::max(all - overhead_microseconds_, all / 2) / runs[i].calls;
    }
  }

  Queue queue_;
  std::unique_ptr<measuring::Probe> probe_ = make_probe(queue_.state, queue_.stream);
  std::size_t capacity_ = std::min<std::size_t>(probe_->describe().free_bytes / 8, 768 << 20);
  Arena a_{*probe_, queue_.stream, capacity_};
  Arena b_{*probe_, queue_.stream, capacity_};
  Arena c_{*probe_, queue_.stream, capacity_};
  Arena bias_{*probe_, queue_.stream, 1 << 20};
  measuring::Memory scalars_ = probe_->allocate(2 * scalar_bytes);
  measuring::Memory scratch_{nullptr, nullptr};
  std::size_t scratch_bytes_ = 0;
  std::array<Event, trials_at_once> starts_, stops_;
  double overhead_microseconds_ = 0;  ///< of a run, whatever its calls
};

}  // namespace

std::unique_ptr<plan::Timer> make_timer(const Queue& queue) {
  return std::make_unique<CudaTimer>(queue);
}

}  // namespace cliffless::cuda
