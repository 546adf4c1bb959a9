#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

#include "binary/names.hpp"
#include "explain/verdict.hpp"
#include "report/explained_run.hpp"
#include "report/findings.hpp"
#include "report/lines.hpp"
#include "report/units.hpp"
#include "trace/metrics.hpp"

namespace cliffless::report {
namespace {

using explain::KernelProfile;
namespace metric = trace::metric;

constexpr std::size_t most_kernels = 10;
constexpr std::size_t most_findings_alike = 5;

std::vector<std::string> counter_row(const KernelProfile& kernel, const explain::Counters& count) {
  std::vector<std::string> row = {format_seconds(count.seconds())};
  for (const char* name : {metric::occupancy, metric::l1_hits, metric::l2_hits})
    row.push_back(format_percent(std::min(1.0, count.fraction(name))));
  row.push_back(format_number(count.bandwidth() / 1e9));
  if (const auto point = count.roofline(); point && kernel.device.bandwidth > 0) {
    const double roof = point->roof(kernel.device.bandwidth);
    row.insert(row.end(), {format_number(point->rate / 1e9), format_number(point->intensity),
                           fmt::format("{} of {}", format_percent(point->rate / roof),
                                       roof < point->peak_rate ? "memory" : point->unit)});
  } else {
    row.insert(row.end(),
               {"-", "-", format_percent(count.fraction(metric::dram_load)) + " of memory"});
  }
  row.push_back(label_of(kernel));
  return row;
}

std::string verdicts_text(const ExplainedRun& run) {
  std::string text;
  for (const KernelProfile* kernel : kernels_that_matter(run)) {
    const auto verdict = explain::verdict_on(*kernel);
    if (!verdict) continue;
    text += fmt::format("  {}: {} each\n{}", label_of(*kernel),
                        format_seconds(kernel->seconds_each()), wrapped("      ", verdict->text));
    if (!kernel->source) continue;
    for (const explain::AnnotatedLine& line : kernel->source->hot_spots(3)) {
      text += fmt::format("      {:>4} at {}, {}\n", format_percent(line.share),
                          line.source.place(), line.reason);
      if (!line.source.text.empty()) text += fmt::format("           {}\n", excerpt(line.source));
    }
  }
  return text.empty() ? "" : "\nWhat bounds them, and where their warps are\n" + text;
}

/// On what would make the report say more.
void add_hints(std::vector<std::string>& notes, const ExplainedRun& run) {
  bool lacks_lines = false, lacks_samples = false;
  for (const KernelProfile* kernel : kernels_that_matter(run)) {
    if (!kernel->library.empty() || !kernel->code) continue;
    lacks_lines |= !kernel->source || kernel->source->lines.empty();
    lacks_samples |= kernel->counters && kernel->launches == 1;
  }
  if (lacks_lines)
    notes.emplace_back(
        "For lines of source, compile the kernels with -lineinfo, which costs no speed.");
  if (lacks_samples)
    notes.emplace_back(
        "Hot spots come from a kernel's second launch, so one that runs once has none.");
}

}  // namespace

std::string label_of(const KernelProfile& kernel) {
  const std::string name = binary::brief(kernel.name());
  return kernel.library.empty() ? name : binary::printable(kernel.library) + ": " + name;
}

std::vector<const KernelProfile*> kernels_that_matter(const ExplainedRun& run) {
  constexpr std::size_t most = 6;
  const auto& kernels = run.explanation.kernels;
  std::vector<const KernelProfile*> found;
  for (const KernelProfile& kernel : kernels) {
    if (kernel.seconds >= run.explanation.least_seconds(kernel.is_set_up)) found.push_back(&kernel);
  }
  std::ranges::stable_sort(found, {}, &KernelProfile::is_set_up);
  found.resize(std::min(found.size(), most));
  return found;
}

std::string clean_bill(const ExplainedRun& run) {
  const explain::Explanation& explanation = run.explanation;
  if (!explanation.findings.empty() || !explanation.saw_it_all()) return "";
  double uncounted = 0, libraries = 0, all = 0;
  for (const KernelProfile& kernel : explanation.kernels) {
    all += kernel.seconds;
    if (!kernel.library.empty()) libraries += kernel.seconds;
    if (kernel.library.empty() && !kernel.counters) uncounted += kernel.seconds;
  }
  std::string text =
      "No known flaw was found in the launches, the program's timings, its copies, allocations and "
      "waits, its calls of cuBLAS, or its kernels' grids and code.";
  if (uncounted > 0.05 * all) {
    text += fmt::format(
        " Without counters, {} of the kernels' time was not checked for coalescing, bank "
        "conflicts, divergence or atomics.",
        format_percent(uncounted / all));
  }
  if (libraries > 0.05 * all)
    text += fmt::format(" {} of the kernels' time is in libraries, whose code is not judged.",
                        format_percent(libraries / all));
  const double idle = 1 - explanation.time.main_part_busy / explanation.time.main_part;
  if (idle > 0.5)
    text += fmt::format(" The GPU was idle for {} of the program's main part, so look at the host.",
                        format_percent(idle));
  return text +
         " The algorithm and the host's own work are not checked, so the program may still be "
         "slow.";
}

std::string summary_of(const ExplainedRun& run) {
  const int status = run.wait_status;
  std::string text = WIFSIGNALED(status)
                         ? fmt::format("The program was ended by signal {} ({})", WTERMSIG(status),
                                       strsignal(WTERMSIG(status)))
                         : fmt::format("The program exited with {}", WEXITSTATUS(status));
  text += " after " + format_seconds(run.seconds);
  const char* joint = ", on ";
  for (const trace::Device& device : run.explanation.devices) {
    text += fmt::format("{}{} (sm_{})", joint, binary::printable(device.name), device.sm);
    joint = " and ";
  }
  if (run.explanation.processes > 1)
    text += fmt::format(", in {} processes", run.explanation.processes);
  return text + '.';
}

std::vector<std::string> notes_of(const ExplainedRun& run) {
  std::vector<std::string> notes = run.explanation.notes;
  if (run.explanation.processes == 0) {
    notes.emplace_back(
        "No use of CUDA was seen: the program made none, found no GPU, or cleared its "
        "environment.");
  }
  if (run.explanation.is_partial)
    notes.emplace_back("This covers only the part of the run that the program marked.");
  if (run.explanation.time.replays > 0) {
    notes.emplace_back(
        "Counters make the program's own timings of each kernel's first two launches far too "
        "long.");
  }
  add_hints(notes, run);
  return notes;
}

Grid time_table(const ExplainedRun& run) {
  const explain::Breakdown& time = run.explanation.time;
  Grid grid{{"time", "share", "spent on"}, {}};
  if (time.busy == 0) return grid;
  const auto add = [&](double seconds, const std::string& what) {
    if (seconds > 0)
      grid.rows.push_back(
          {format_seconds(seconds), fmt::format("{:.1f}%", 100 * seconds / run.seconds), what});
  };
  add(time.kernels, "kernels");
  add(time.uploads, fmt::format("copying {} to the GPU", format_bytes(time.uploaded_bytes)));
  add(time.downloads, fmt::format("copying {} from the GPU", format_bytes(time.downloaded_bytes)));
  add(time.device_copies, "copies and fills within the GPU");
  if (run.explanation.is_partial) {
    add(run.seconds - time.busy, "the host, and the rest of the run");
  } else {
    add(time.before_first, "the host alone, before the GPU's first work");
    add(run.seconds - time.before_first - time.busy, "the host alone, after that");
  }
  add(time.loading, "(of all those) loading and compiling GPU code");
  add(time.replays, "(of all those) replays, for the counters");
  return grid;
}

Grid kernel_table(const ExplainedRun& run, std::size_t most_rows) {
  Grid grid{{"time", "launches", "each", "grid", "block", "regs", "shared", "occupancy", "kernel"},
            {}};
  const auto& kernels = run.explanation.kernels;
  double rest_seconds = 0;
  std::int64_t rest_launches = 0;
  for (const KernelProfile& kernel : kernels) {
    if (grid.rows.size() == most_rows) {
      rest_seconds += kernel.seconds;
      rest_launches += kernel.launches;
      continue;
    }
    const auto occupancy = kernel.occupancy();
    grid.rows.push_back({format_seconds(kernel.seconds), std::to_string(kernel.launches),
                         format_seconds(kernel.seconds_each()), explain::text_of(kernel.grid),
                         explain::text_of(kernel.block), std::to_string(kernel.needs.registers),
                         std::to_string(kernel.needs.shared_bytes),
                         occupancy ? format_percent(occupancy->fraction) : "-", label_of(kernel)});
  }
  if (rest_launches > 0) {
    grid.rows.push_back({format_seconds(rest_seconds), std::to_string(rest_launches), "", "", "",
                         "", "", "", fmt::format("and {} more", kernels.size() - most_rows)});
  }
  return grid;
}

Grid counter_table(const ExplainedRun& run, std::size_t most_rows) {
  Grid grid{{"time", "achieved occupancy", "L1 hits", "L2 hits", "GB/s", "GFLOP/s", "FLOP/byte",
             "roof", "kernel"},
            {}};
  for (const KernelProfile& kernel : run.explanation.kernels) {
    if (kernel.counters && grid.rows.size() < most_rows)
      grid.rows.push_back(counter_row(kernel, *kernel.counters));
  }
  return grid;
}

std::string explanation_text(const ExplainedRun& run) {
  const explain::Explanation& explanation = run.explanation;
  std::string text = wrapped("cliffless: ", summary_of(run));
  text += grid_text("Where the time went", time_table(run));
  text += grid_text("Kernels", kernel_table(run, most_kernels));
  text += grid_text("Counters, from the first launch of each", counter_table(run, most_kernels));
  text += verdicts_text(run);
  std::vector<findings::Finding> findings = explanation.findings;
  for (findings::Finding& finding : findings) finding.kernel = binary::brief(finding.kernel, 80);
  if (!findings.empty()) text += findings_text(findings, most_findings_alike);
  if (const std::string bill = clean_bill(run); !bill.empty()) text += '\n' + wrapped("", bill);
  if (!run.asked_for_counters && !explanation.kernels.empty())
    text += "\nFor what bounds each kernel, its hot spots and seven more checks, add --counters.\n";
  for (const std::string& note : notes_of(run)) text += '\n' + wrapped("Note: ", note);
  return text;
}

}  // namespace cliffless::report
