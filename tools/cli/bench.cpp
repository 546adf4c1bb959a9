#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "bench/openssl_peer.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/jobs.hpp"
#include "report/files.hpp"
#include "report/output_file.hpp"
#include "report/text.hpp"

namespace cliffless::cli {
namespace {

std::size_t longest_label(const std::vector<bench::Job>& jobs) {
  std::size_t longest = 0;
  for (const bench::Job& job : jobs) longest = std::max(longest, job.label.size());
  return longest;
}

std::string peer_name(const BenchFlags& flags, const bench::Peer& blas) {
  if (flags.operation == "powmod") return bench::OpensslPeer::name;
  if (flags.cases.beside_read) return "read";
  return flags.cases.beside_copy ? "copy" : blas.name();
}

/// The files that a run's results go to.
class Outputs {
 public:
  Outputs(const std::optional<std::string>& json, const std::optional<std::string>& csv) {
    if (json) json_.emplace(*json);
    if (csv) csv_.emplace(*csv);
    if (json_ && json_ == csv_) throw std::invalid_argument("--json and --csv name the same file");
  }

  [[nodiscard]] std::FILE* place_for_table() const {
    const bool taken =
        (json_ && json_->is_standard_output()) || (csv_ && csv_->is_standard_output());
    return taken ? stderr : stdout;
  }

  void write(const report::Run& run) const {
    if (run.results.empty()) return;
    if (json_) json_->write(to_json(run));
    if (csv_) csv_->write(to_csv(run));
  }

 private:
  std::optional<report::OutputFile> json_, csv_;
};

}  // namespace

int bench(const CommonFlags& common, const BenchFlags& flags) {
  const Context context = open_device(common);
  const DeviceInfo device = describe_device(context);
  const auto cases = jobs_for(flags, device);
  const std::size_t memory = bench::memory_for(cases, device);
  const Outputs outputs(common.json, flags.csv);

  Console console(outputs.place_for_table());
  console.show_progress("measuring the ceilings");
  report::Run run{common.command, measure_machine(context)};
  const auto workbench = bench::make_workbench(context, memory);
  const auto peer = bench::make_peer(context);
  const bench::Rig rig{context, run.machine, *workbench, *peer, flags.sample_seconds};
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
  console.print(table.summary(run.results));

  if (run.results.size() < cases.size()) {
    fmt::print(stderr, "cliffless: interrupted after {} of {} cases\n", run.results.size(),
               cases.size());
    return 128 + Console::interruption();
  }
  return std::ranges::all_of(run.results, &report::Result::ok) ? 0 : exit_failed;
}

}  // namespace cliffless::cli
