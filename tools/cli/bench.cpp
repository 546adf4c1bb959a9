#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "bench/gemm_bench.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "report/files.hpp"
#include "report/output_file.hpp"
#include "report/text.hpp"

namespace cliffless::cli {
namespace {

using bench::GemmCase;

/// Far more, and the true result would overflow a half.
constexpr double largest_beta = 1000;

std::vector<bench::Shape> shapes_in(const GemmFlags& flags) {
  const int sides = !flags.m.texts.empty() + !flags.n.texts.empty() + !flags.k.texts.empty();
  if (sides == 0) return parse_shapes(flags.sizes);
  if (sides < 3 || !flags.sizes.texts.empty()) {
    throw std::invalid_argument("give sizes, or else all three of --m, --n and --k");
  }
  return cross(parse_integers(flags.m, 1), parse_integers(flags.n, 1), parse_integers(flags.k, 1));
}

std::vector<GemmCase> cases_in(const GemmFlags& flags, double bytes) {
  bench::GemmRequest request{.shapes = shapes_in(flags),
                             .types = parse_types(flags.type),
                             .ops = parse_ops(flags.ops),
                             .batches = parse_integers(flags.batch, 1),
                             .betas = parse_numbers(flags.beta, largest_beta),
                             .pads = parse_integers(flags.pad, 0),
                             .offsets = parse_integers(flags.offset, 0),
                             .pointers = flags.pointers,
                             .hot = flags.hot,
                             .wait = flags.wait,
                             .bytes = bytes};
  if (flags.random > 0) return random_cases(request, flags.random, flags.seed);
  if (request.shapes.empty()) request.shapes = parse_shapes({"size", {"2..4,8,9,16,17,32,33,64"}});
  return every_combination(request);
}

std::size_t longest_label(const std::vector<GemmCase>& cases) {
  std::size_t longest = 0;
  for (const GemmCase& gemm : cases) longest = std::max(longest, gemm.label().size());
  return longest;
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

int bench(const CommonFlags& common, const BenchFlags& flags, const GemmFlags* gemm) {
  const Context context = open_device(common);
  const DeviceInfo device = describe_device(context);
  // A loop over OpenBLAS takes minutes for 512 MB of tiny products on a few cores.
  const double usual_bytes = context.is_cuda() ? 512e6 : std::min(512e6, 32e6 * device.processors);
  const double bytes = flags.megabytes ? *flags.megabytes * 1e6 : usual_bytes;
  const auto cases = gemm != nullptr ? cases_in(*gemm, bytes) : bench::headline_cases(bytes);
  const std::size_t memory = bench::memory_for(cases, device);
  const Outputs outputs(common.json, flags.csv);

  Console console(outputs.place_for_table());
  console.show_progress("measuring the ceilings");
  report::Run run{common.command, measure_machine(context)};
  const auto workbench = bench::make_workbench(context, memory);
  const auto peer = bench::make_peer(context);
  const bench::GemmBench runner(context, run.machine, *workbench, *peer, flags.sample_seconds);
  const report::Table table(longest_label(cases), peer->name());
  console.print(table.head(run.machine));
  try {
    for (const GemmCase& one : cases) {
      if (Console::interruption() != 0) break;
      console.show_progress(
          fmt::format("[{}/{}] {}", run.results.size() + 1, cases.size(), one.label()));
      run.results.push_back(runner.run(one));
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
