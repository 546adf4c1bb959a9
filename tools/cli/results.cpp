// The subcommands that read what `cliffless bench --json` wrote.
#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

#include "cli/commands.hpp"
#include "report/comparison.hpp"
#include "report/files.hpp"
#include "report/output_file.hpp"
#include "report/result_charts.hpp"

namespace cliffless::cli {
namespace {

std::string device_of(const report::Run& run) {
  const DeviceInfo& info = run.machine.info;
  return fmt::format("{} with {} {}", info.name, info.processors,
                     info.architecture > 0 ? "multiprocessors" : "threads");
}

}  // namespace

int draw(const ReportFlags& flags) {
  report::refuse_to_overwrite(flags.results, "-o", flags.output);
  const report::Run run = report::read_json(flags.results);
  const report::OutputFile output(flags.output);
  if (!flags.output.ends_with(".svg") && !flags.output.ends_with(".SVG")) {
    output.write(to_html(run));
    return 0;
  }
  const auto plots = speed_plots(run);
  if (plots.empty()) throw std::invalid_argument("every case failed, so there is no chart");
  output.write(plots.front().svg_file());
  return 0;
}

int compare(const CompareFlags& flags) {
  const report::Run before = report::read_json(flags.before);
  const report::Run after = report::read_json(flags.after);
  const report::Comparison comparison = report::compare(before, after, flags.percent / 100);
  if (comparison.common == 0) {
    throw std::invalid_argument(
        "the files have no case in common: run both with the same sizes, --megabytes and --seed");
  }
  if (device_of(before) != device_of(after)) {
    fmt::print(stderr, "cliffless: warning: the devices differ: {}, and then {}\n",
               device_of(before), device_of(after));
  }
  report::OutputFile("-").write(comparison_text(comparison));
  return comparison.has_regressed() ? exit_failed : 0;
}

}  // namespace cliffless::cli
