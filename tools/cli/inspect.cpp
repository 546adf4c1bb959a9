#include "cli/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "binary/mapped_file.hpp"
#include "binary/names.hpp"
#include "findings/static_rules.hpp"
#include "report/inspection.hpp"
#include "report/output_file.hpp"
#include "report/units.hpp"

namespace cliffless::cli {
namespace {

/// Takes sm_90, sm_90a, 90 and 9.0.
int parse_gpu(const std::string& given) {
  std::string text = given.starts_with("sm_") ? given.substr(3) : given;
  if (text.ends_with('a') || text.ends_with('f')) text.pop_back();
  if (text.size() > 2 && text[text.size() - 2] == '.') text.erase(text.size() - 2, 1);
  int sm = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), sm);
  if (error != std::errc() || end != text.data() + text.size() || sm < 30 || sm > 999) {
    throw std::invalid_argument(
        fmt::format("--arch: '{}' is not an architecture such as sm_90", given));
  }
  return sm;
}

std::set<findings::Id> parse_gates(const Given& given) {
  const std::vector<std::string> known(findings::static_id_names.begin(),
                                       findings::static_id_names.end());
  std::set<findings::Id> ids;
  for (const std::string& name : parse_words(given, known))
    ids.insert(static_cast<findings::Id>(std::ranges::find(known, name) - known.begin()));
  return ids;
}

binary::GpuCode read_file(const std::string& path, std::optional<int> gpu) {
  const binary::MappedFile file(path);
  try {
    return binary::read_gpu_code(file.bytes(),
                                 {.gpu = gpu, .on_progress = [&file] { file.release_pages(); }});
  } catch (const binary::BadFile& error) {
    throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
  }
}

void keep_matches(binary::GpuCode& code, const std::vector<std::string>& texts) {
  const auto is_unwanted = [&texts](const auto& kernel) {
    const std::string names = binary::demangled(kernel.symbol) + '\n' + kernel.symbol;
    return std::ranges::none_of(
        texts, [&names](const std::string& text) { return names.find(text) != std::string::npos; });
  };
  std::erase_if(code.kernels, is_unwanted);
  std::erase_if(code.ptx_kernels, is_unwanted);
}

/// Returns whether all the gates were passed.
bool report_gates(const std::set<findings::Id>& gates, const report::Inspection& inspection,
                  bool has_chosen_kernels) {
  bool passed = true;
  for (const findings::Id id : gates) {
    const auto count = std::ranges::count(inspection.findings, id, &findings::Finding::id);
    if (count == 0) continue;
    fmt::print(stderr, "cliffless: FAILED on {}, in {}\n", findings::name_of(id),
               report::counted(count, "kernel"));
    passed = false;
  }
  const binary::GpuCode& code = inspection.code;
  const auto fail_unchecked = [&](std::int64_t count, const char* noun, const char* why) {
    if (count == 0 || gates.empty()) return;
    fmt::print(stderr, "cliffless: FAILED to check {} {}\n", report::counted(count, noun), why);
    passed = false;
  };
  if (!gates.contains(findings::Id::ptx_jit))
    fail_unchecked(std::ssize(code.ptx_kernels), "kernel", "with no machine code");
  if (!has_chosen_kernels)
    fail_unchecked(code.unusable_fatbins, "fatbin", "with nothing that this GPU can run");
  return passed;
}

}  // namespace

int inspect(const CommonFlags& common, const InspectFlags& flags) {
  const auto gates = parse_gates(flags.fail_on);
  const auto gpu = flags.arch ? std::optional(parse_gpu(*flags.arch)) : std::nullopt;
  if (common.json) report::refuse_to_overwrite(flags.file, "--json", *common.json);
  const auto json = common.json ? std::optional<report::OutputFile>(*common.json) : std::nullopt;

  report::Inspection inspection{common.command, flags.file, gpu, flags.dynamic_shared,
                                read_file(flags.file, gpu)};
  binary::GpuCode& code = inspection.code;
  if (!flags.kernels.empty()) keep_matches(code, flags.kernels);
  inspection.findings = findings::check_code(code, gpu);

  const std::string text = report::inspection_text(inspection, flags.all);
  if (json && json->is_standard_output()) {
    fmt::print(stderr, "{}", text);
  } else {
    report::OutputFile("-").write(text);
  }
  if (json) json->write(report::inspection_json(inspection));

  // Or a typing error, or a build that lost its GPU code, would pass every gate.
  if (code.kernels.empty() && code.ptx_kernels.empty()) {
    if (code.exists() && (gpu || !flags.kernels.empty())) {
      throw std::runtime_error("no kernel matches the --kernel or --arch given");
    }
    if (!gates.empty()) throw std::runtime_error("there are no kernels for --fail-on to check");
  }
  return report_gates(gates, inspection, !flags.kernels.empty()) ? 0 : exit_failed;
}

}  // namespace cliffless::cli
