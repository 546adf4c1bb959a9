#include <fmt/format.h>

#include <algorithm>
#include <type_traits>

#include "report/files.hpp"

namespace cliffless::report {
namespace {

/// Quoted where needed, and never taken by a spreadsheet for a formula.
std::string text_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string number_field(std::optional<double> value) {
  return value ? fmt::format("{:.6g}", *value) : "";
}

std::string parameter_field(const Result& result, const std::string& flag) {
  const auto found = std::ranges::find(result.parameters, flag, &Parameter::flag);
  if (found == result.parameters.end()) return "";
  if (const auto* text = std::get_if<std::string>(&found->value)) return text_field(*text);
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, found->value);
}

/// Each column's name, and its field for this result.
std::vector<std::pair<std::string, std::string>> fields_of(const Result& result, const Run& run,
                                                           const std::vector<std::string>& flags) {
  std::vector<std::pair<std::string, std::string>> fields = {
      {"device", text_field(run.machine.info.name)}, {"op", result.op}};
  for (const std::string& flag : flags) fields.emplace_back(flag, parameter_field(result, flag));
  const auto add_attempt = [&fields](const std::string& prefix, const Attempt& attempt) {
    const Timing timing = attempt.timing.value_or(Timing{});
    fields.insert(fields.end(),
                  {{prefix + "seconds", number_field(seconds_of(attempt))},
                   {prefix + "spread", attempt.timing ? number_field(timing.spread) : ""},
                   {prefix + "samples", std::to_string(timing.samples)},
                   {prefix + "error", number_field(attempt.error)},
                   {prefix + "warnings", fmt::format("{}", fmt::join(warning_ids(timing), " "))},
                   {prefix + "failure", text_field(attempt.failure)}});
  };
  fields.insert(fields.end(),
                {{"ok", result.ok() ? "true" : "false"}, {"kernel", text_field(result.ours.name)}});
  add_attempt("", result.ours);
  fields.insert(fields.end(),
                {{"seconds_with_transfers", number_field(result.seconds_with_transfers)},
                 {"floor_seconds", number_field(result.floor_seconds)},
                 {"efficiency", number_field(result.efficiency())},
                 {"speedup", number_field(result.speedup())},
                 {"bytes", fmt::format("{:.0f}", result.bytes)},
                 {"operations", fmt::format("{:.0f}", result.operations)},
                 {"peer_name", text_field(result.peer.name)}});
  add_attempt("peer_", result.peer);
  return fields;
}

}  // namespace

std::string to_csv(const Run& run) {
  std::vector<std::string> flags;
  for (const Result& result : run.results) {
    for (const Parameter& parameter : result.parameters) {
      if (std::ranges::find(flags, parameter.flag) == flags.end()) flags.push_back(parameter.flag);
    }
  }

  std::string head;
  std::string rows;
  for (const Result& result : run.results) {
    head.clear();
    for (const auto& [name, field] : fields_of(result, run, flags)) {
      head += name + ',';
      rows += field + ',';
    }
    head.back() = rows.back() = '\n';
  }
  return head + rows;
}

}  // namespace cliffless::report
