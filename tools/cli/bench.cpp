#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "bench/hunt.hpp"
#include "bench/openssl_peer.hpp"
#include "bench/stopwatch.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/jobs.hpp"
#include "cli/linalg_cases.hpp"
#include "report/files.hpp"
#include "report/output_file.hpp"
#include "report/parameters.hpp"
#include "report/text.hpp"
#include "report/units.hpp"

namespace cliffless::cli {
namespace {

std::size_t longest_label(const std::vector<bench::Job>& jobs) {
  std::size_t longest = 0;
  for (const bench::Job& job : jobs) longest = std::max(longest, job.label.size());
  return longest;
}

std::string peer_name(const BenchFlags& flags, const bench::Peer& blas) {
  if (flags.shapes) return "peer";  // a file may mix operations
  if (bench::modular_operation_called(flags.operation)) return bench::OpensslPeer::name;
  if (is_of_linalg(flags.operation)) return "vendor";
  if (flags.cases.beside_read) return "read";
  return flags.cases.beside_copy || flags.operation == "permute" ? "copy" : blas.name();
}

/// The files that a run's results go to.
class Outputs {
 public:
  Outputs(const CommonFlags& common, const BenchFlags& flags) {
    add("--json", common.json, report::to_json, flags.shapes);
    add("--csv", flags.csv, report::to_csv, flags.shapes);
    add("--html", flags.html, report::to_html, flags.shapes);
  }

  [[nodiscard]] std::FILE* place_for_table() const {
    const auto is_taken = [](const Output& output) { return output.file.is_standard_output(); };
    return std::ranges::any_of(outputs_, is_taken) ? stderr : stdout;
  }

  void write(const report::Run& run) const {
    if (run.results.empty()) return;
    for (const Output& output : outputs_) output.file.write(output.format(run));
  }

 private:
  using Path = std::optional<std::string>;
  using Format = std::string (*)(const report::Run&);

  struct Output {
    const char* flag;
    report::OutputFile file;
    Format format;
  };

  void add(const char* flag, const Path& path, Format format, const Path& input) {
    if (!path) return;
    if (input) report::refuse_to_overwrite(*input, flag, *path);
    const report::OutputFile file(*path);
    for (const Output& other : outputs_) {
      if (other.file == file)
        throw std::invalid_argument(fmt::format("{} and {} name the same file", other.flag, flag));
    }
    outputs_.push_back({flag, file, format});
  }

  std::vector<Output> outputs_;
};

int status_of(const report::Run& run) {
  if (Console::interruption() != 0) return 128 + Console::interruption();
  return std::ranges::all_of(run.results, &report::Result::ok) ? 0 : exit_failed;
}

int run_jobs(const CommonFlags& common, const BenchFlags& flags) {
  const Context context = open_device(common);
  const DeviceInfo device = describe_device(context);
  const auto cases = jobs_for(flags, device);
  const std::size_t memory = bench::memory_for(cases, device);
  const Outputs outputs(common, flags);

  Console console(outputs.place_for_table());
  console.show_progress("measuring the ceilings");
  report::Run run{common.command, measure_machine(context)};
  const auto workbench = bench::make_workbench(context, memory);
  const auto peer = bench::make_peer(context);
  const bench::Rig rig{context, run.machine, *workbench, *peer, flags.sample_seconds.value_or(0.1)};
  const report::Table table(longest_label(cases), peer_name(flags, *peer));
  console.print(table.head(run.machine));
  try {
    for (const bench::Job& job : cases) {
      if (Console::interruption() != 0) break;
      console.show_progress(
          fmt::format("[{}/{}] {}", run.results.size() + 1, cases.size(), job.label));
      run.results.push_back(job.run(rig, copies_for(job, device)));
      console.print(table.row(run.results.back()));
    }
  } catch (...) {
    outputs.write(run);  // a broken device must not cost the results so far
    throw;
  }
  outputs.write(run);
  console.print(summary_text(run.results));
  if (run.results.size() < cases.size()) {
    fmt::print(stderr, "cliffless: interrupted after {} of {} cases\n", run.results.size(),
               cases.size());
  }
  return status_of(run);
}

int hunt(const CommonFlags& common, const BenchFlags& flags) {
  const Context context = open_device(common);
  const DeviceInfo device = describe_device(context);
  const double most_bytes = 1e6 * flags.megabytes.value_or(context.is_cuda() ? 256 : 16);
  if (most_bytes < 1e6) throw std::invalid_argument("--hunt needs --megabytes of at least 1");
  const bench::GemmRequest kinds = kinds_of_products(flags.cases);
  // A smaller case has copies that pass the cache, and the last of them may overshoot.
  const bench::Job largest{"the largest case", most_bytes + 2.1 * device.cache_bytes};
  const std::size_t memory = bench::memory_for({&largest, 1}, device);
  const Outputs outputs(common, flags);

  Console console(outputs.place_for_table());
  console.show_progress("measuring the ceilings");
  report::Run run{common.command, measure_machine(context)};
  const auto workbench = bench::make_workbench(context, memory);
  const auto peer = bench::make_peer(context);
  const bench::Rig rig{context, run.machine, *workbench, *peer,
                       flags.sample_seconds.value_or(0.002)};
  const std::uint64_t seed = flags.hunt_seed.value_or(std::random_device()());
  console.print(fmt::format("{}: {}. Hunting for {} s among cases of up to {}, from the seed {}.\n",
                            run.machine.device, device.name, flags.hunt_seconds,
                            report::format_bytes(most_bytes), seed));

  constexpr double most_seconds_of_arithmetic = 3e-3;
  const bench::HuntingGround ground(
      most_bytes, most_seconds_of_arithmetic * run.machine.ceilings.f32_rate, kinds);
  bench::Hunt search(ground, seed, [&](const bench::Case& subject) {
    const bench::Job job = job_for(subject);
    console.show_progress(job.label);
    report::Result result = job.run(rig, copies_for(job, device));
    if (!result.ok()) {
      console.print(fmt::format("FAILED: cliffless bench {}  # {}\n", arguments_of(result),
                                result.ours.failure));
    }
    return result;
  });
  const auto finish = [&] {
    run.results = search.results();
    outputs.write(run);
  };
  try {
    for (double spent = 0; spent < flags.hunt_seconds && Console::interruption() == 0 &&
                           search.results().size() < bench::max_cases;)
      spent += bench::seconds_taken([&search] { search.step(); });
  } catch (...) {
    finish();
    throw;
  }
  finish();
  console.print(fmt::format("It measured {}.\n", report::counted(run.results.size(), "case")) +
                cliffs_text(search.cliffs(), run.machine) + summary_text(run.results));
  return status_of(run);
}

}  // namespace

int bench(const CommonFlags& common, const BenchFlags& flags) {
  if (!flags.operation.empty() && (flags.hunt || flags.shapes)) {
    throw std::invalid_argument(fmt::format("{} chooses the cases itself: leave out {}",
                                            flags.hunt ? "--hunt" : "--shapes", flags.operation));
  }
  return flags.hunt ? hunt(common, flags) : run_jobs(common, flags);
}

}  // namespace cliffless::cli
