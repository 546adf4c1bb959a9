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

}  // namespace

std::string to_csv(const Run& run) {
  std::vector<std::string> flags;
  for (const Result& result : run.results) {
    for (const Parameter& parameter : result.parameters) {
      if (std::ranges::find(flags, parameter.flag) == flags.end()) flags.push_back(parameter.flag);
    }
  }

  std::string text = "device,op,";
  for (const std::string& flag : flags) text += flag + ',';
  text +=
      "ok,kernel,seconds,spread,floor_seconds,efficiency,bytes,operations,error,peer,peer_seconds,"
      "speedup,failure\n";
  for (const Result& result : run.results) {
    const auto& timing = result.ours.timing;
    text += text_field(run.machine.info.name) + ',' + result.op + ',';
    for (const std::string& flag : flags) text += parameter_field(result, flag) + ',';
    text += fmt::format("{},{},{},{},{},{},{:.0f},{:.0f},{},{},{},{},{}\n", result.ok(),
                        text_field(result.ours.name), number_field(seconds_of(result.ours)),
                        timing ? number_field(timing->spread) : "",
                        number_field(result.floor_seconds), number_field(result.efficiency()),
                        result.bytes, result.operations, number_field(result.ours.error),
                        text_field(result.peer.name), number_field(seconds_of(result.peer)),
                        number_field(result.speedup()), text_field(result.ours.failure));
  }
  return text;
}

}  // namespace cliffless::report
