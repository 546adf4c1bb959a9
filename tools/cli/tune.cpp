#include "cli/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <unordered_map>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/jobs.hpp"
#include "cliffless/tune.hpp"
#include "dropin/operands.hpp"
#include "report/calls.hpp"
#include "report/units.hpp"

namespace cliffless::cli {
namespace {

struct NamedCall {
  std::string name;
  dropin::Operands operands;
  cliffless_gemm_options options;
};

/// Nothing is read there. The operands only must not overlap.
void* address_of(int operand, std::uintptr_t misalignment) {
  return reinterpret_cast<void*>(((std::uintptr_t{1} + operand) << 56) + misalignment);
}

NamedCall call_of(const bench::GemmCase& x) {
  const bench::GemmLayout layout = x.layout();
  const auto view = [&x](int operand, const bench::Storage& storage) {
    return x.view_of(address_of(operand, x.pointers ? 0 : storage.first_byte() % 16), storage)
        .raw();
  };
  const GemmOptions options = x.options(address_of(3, layout.bias.first_byte() % 16));
  NamedCall call{
      x.label(), {view(0, layout.a), view(1, layout.b), view(2, layout.c)}, detail::raw(options)};
  if (options.bias) call.operands.bias = options.bias->raw();
  call.options.bias = nullptr;
  return call;
}

NamedCall call_of(const dropin::Shape& x) {
  const auto address = [&x](int operand) {
    return address_of(operand, x.misalignment_of(operand));
  };
  return {report::call_text(x),
          dropin::operands_of(x, address(0), address(1), address(2), address(3)),
          dropin::options_of(x)};
}

/// Those that the planner was asked about, the one with the most work first.
std::vector<NamedCall> calls_in(const dropin::CallStatistics& statistics) {
  std::unordered_map<dropin::Shape, double, dropin::ShapeHash> work;
  for (const dropin::Record& record : statistics.records) {
    const dropin::Kind* kind = record.kind.get();
    if (kind == nullptr || !kind->shape.is_product() ||
        (kind->reason != dropin::Reason::served && kind->reason != dropin::Reason::no_win))
      continue;
    constexpr double elements_for_launch = 1e6;
    const dropin::Shape& x = kind->shape;
    work[x] +=
        record.calls * (elements_for_launch + 1.0 * x.count * (x.m * x.n + x.m * x.k + x.k * x.n));
  }
  std::vector<std::pair<dropin::Shape, double>> ranked(work.begin(), work.end());
  std::ranges::sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<NamedCall> calls;
  calls.reserve(ranked.size());
  for (const auto& [shape, amount] : ranked) calls.push_back(call_of(shape));
  return calls;
}

class Tuning {
 public:
  Tuning(std::vector<NamedCall> calls, std::FILE* out) : calls_(std::move(calls)), console_(out) {}

  void run(const Context& gpu, double seconds, bool only_linalg = false) {
    std::vector<cliffless_call> raw;
    raw.reserve(calls_.size());
    for (auto& [name, x, options] : calls_) {
      options.bias = x.bias_or_null();
      raw.push_back({x.a, x.b, x.c, &options});
    }
    const cliffless_tune_options options{
        sizeof options,
        seconds,
        raw.data(),
        raw.size(),
        this,
        [](void* self, double share) { static_cast<Tuning*>(self)->show_progress(share); },
        [](void* self, std::size_t call, const char* kernel, double ours, double theirs) {
          static_cast<Tuning*>(self)->show_call(call, kernel, ours, theirs);
        },
        only_linalg ? 1 : 0};
    const ProfileInfo profile = describe_profile(gpu);
    console_.print(fmt::format("cliffless: tuning {}\n", profile.card));
    detail::throw_if_failed(cliffless_tune(gpu.raw(), &options));
    if (measured_ < calls_.size()) {
      console_.print(fmt::format("There was no time or no memory for {} of the {} calls.\n",
                                 calls_.size() - measured_, calls_.size()));
    }
    console_.print(fmt::format("Saved {}\n", profile.path));
  }

 private:
  static constexpr auto columns = "{:>9}  {:>9}  {:<9}  {}\n";

  void show_progress(double share) {
    if (const int signal = Console::interruption(); signal != 0) {
      console_.print("Stopped. The profile is as it was.\n");
      std::raise(signal);
    }
    constexpr int width = 50;
    const auto done = static_cast<std::size_t>(share * width);
    console_.show_progress(
        fmt::format("[{:<{}}] {:3.0f}%", std::string(done, '#'), width, 100 * share));
  }

  void show_call(std::size_t call, const char* kernel, double seconds, double cublas_seconds) {
    const auto text = [](double time) {
      return std::isinf(time) ? "none" : report::format_seconds(time);
    };
    if (measured_++ == 0) console_.print(fmt::format(columns, "Best", "cuBLAS", "Winner", "Call"));
    console_.print(
        fmt::format(columns, text(seconds), text(cublas_seconds), kernel, calls_.at(call).name));
  }

  std::vector<NamedCall> calls_;
  Console console_;
  std::size_t measured_ = 0;
};

/// By its kind, since the program may have numbered the devices in another way.
Context context_on(std::string_view card) {
  for (int device = 0; device < cuda_device_count(); ++device) {
    Context gpu = Context::cuda(nullptr, {.device = device});
    if (describe_profile(gpu).card == card) return gpu;
  }
  throw std::runtime_error(
      fmt::format("nothing is tuned, since the program's GPU is not in sight: {}", card));
}

}  // namespace

int tune(const CommonFlags& common, const TuneFlags& flags) {
  if (common.device == "cpu") throw std::invalid_argument("only a GPU can be tuned");
  std::vector<NamedCall> calls;
  if (flags.shapes) {
    for (const bench::GemmCase& product : products_in_file(*flags.shapes))
      calls.push_back(call_of(product));
    if (calls.empty()) throw std::invalid_argument(*flags.shapes + " has no gemm or gemv");
  }
  CommonFlags on_gpu = common;
  on_gpu.device = common.device.value_or("cuda");
  const Context gpu = open_device(on_gpu);
  Tuning(std::move(calls), stdout).run(gpu, flags.seconds, flags.only_linalg);
  return 0;
}

void tune_for(const dropin::CallStatistics& statistics) {
  std::vector<NamedCall> calls = calls_in(statistics);
  const cliffless_profile_info* profile = statistics.profile.get();
  if (calls.empty() || profile == nullptr) {
    std::fputs("cliffless: there is nothing to tune, since no product could have been ours.\n",
               stderr);
    return;
  }
  setenv("CLIFFLESS_PROFILE", *profile->path != 0 ? profile->path : "none",
         1);  // the program's own
  const Context gpu = context_on(profile->card);
  Tuning(std::move(calls), stderr).run(gpu, 0);
}

}  // namespace cliffless::cli
