#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "binary/names.hpp"
#include "report/files.hpp"
#include "report/parameters.hpp"

namespace cliffless::report {
namespace {

using nlohmann::json;

constexpr int newest_schema = 1;
constexpr std::size_t most_bytes = 256'000'000;

/// Beyond these, a ratio or an axis could overflow.
constexpr double least_figure = 1e-30, most_figure = 1e30;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

const json& member(const json& object, const std::string& name) {
  static const json nothing;
  return object.is_object() && object.contains(name) ? object[name] : nothing;
}

/// It may be anyone's, so it is made harmless to a terminal.
std::string text_in(const json& object, const std::string& name) {
  const json& value = member(object, name);
  if (!value.is_string()) refuse(fmt::format("\"{}\" is missing, or no text", name));
  return binary::printable(value.get<std::string>());
}

double figure_in(const json& object, const std::string& name, double least = least_figure) {
  const json& value = member(object, name);
  const double figure = value.is_number() ? value.get<double>() : -1;
  if (figure < least || figure > most_figure || (figure > 0 && figure < least_figure))
    refuse(fmt::format("\"{}\" is missing, or out of range", name));
  return figure;
}

std::optional<double> any_figure_in(const json& object, const std::string& name) {
  if (member(object, name).is_null()) return std::nullopt;
  return figure_in(object, name, 0);
}

int count_in(const json& object, const std::string& name) {
  return static_cast<int>(std::min(any_figure_in(object, name).value_or(0), 1e9));
}

Machine machine_in(const json& device) {
  Machine machine{.device = text_in(device, "id"), .info = {}, .ceilings = {}};
  text_in(device, "name").copy(machine.info.name, sizeof machine.info.name - 1);
  machine.info.processors = count_in(device, "processors");
  machine.info.architecture = count_in(device, "architecture");
  machine.ceilings.copy_bandwidth = figure_in(device, "copy_bandwidth");
  machine.ceilings.f32_rate = figure_in(device, "f32_rate");
  machine.ceilings.f64_rate = figure_in(device, "f64_rate");
  machine.ceilings.f16_rate = figure_in(device, "f16_rate");
  machine.ceilings.bf16_rate = figure_in(device, "bf16_rate");
  return machine;
}

Attempt attempt_in(const json& object, const std::string& name) {
  Attempt attempt{.name = text_in(object, name)};
  if (member(object, "error").is_number()) attempt.error = object["error"].get<double>();
  if (member(object, "seconds").is_null()) {
    attempt.failure = text_in(object, "failure");
  } else {
    attempt.timing = Timing{.seconds = figure_in(object, "seconds"),
                            .spread = any_figure_in(object, "spread").value_or(0),
                            .samples = count_in(object, "samples")};
  }
  return attempt;
}

void add_parameter(Result& result, const json& object, const std::string& flag) {
  const json& value = member(object, flag);
  if (value.is_null()) return;
  Parameter& parameter = result.parameters.emplace_back(Parameter{flag, false});
  if (value.is_boolean()) {
    parameter.value = value.get<bool>();
  } else if (value.is_number_integer()) {
    parameter.value = value.get<std::int64_t>();
  } else if (value.is_number()) {
    parameter.value = value.get<double>();
  } else {
    parameter.value = text_in(object, flag);
  }
}

Result result_in(const json& object, const Machine& machine) {
  Result result{.op = text_in(object, "op"),
                .bytes = figure_in(object, "bytes"),
                .operations = figure_in(object, "operations", 0),
                .floor_seconds = figure_in(object, "floor_seconds"),
                .ours = attempt_in(object, "kernel"),
                .peer = attempt_in(member(object, "peer"), "name")};
  if (member(object, "ok") != result.ok()) refuse("\"ok\" and \"seconds\" disagree");
  for (const std::string_view flag : size_flags) add_parameter(result, object, std::string(flag));
  for (const auto& [flag, usual] : option_flags) add_parameter(result, object, std::string(flag));
  if (sides_of(result).empty()) refuse("it has no sizes");
  result.label = arguments_of(result);
  result.bound_by_memory =
      result.floor_seconds <= 1.001 * floor_seconds(machine.ceilings, Type::f32, result.bytes, 0);
  if (is_modular(result)) result.items = integer_of(result, "batch");
  return result;
}

json parsed(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) refuse("it is a directory");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(std::generic_category().message(errno));
  std::string text;
  for (std::array<char, 65536> block{}; file && text.size() <= most_bytes;)
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
  if (text.size() > most_bytes) refuse("it is longer than 256 MB");
  if (text.empty()) refuse("it is empty");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    refuse("it is UTF-16: save it as UTF-8");
  try {
    return json::parse(text);
  } catch (const json::parse_error& error) {
    refuse(error.byte > text.size()
               ? "it is cut short"
               : fmt::format("it is damaged at byte {}, or no JSON", error.byte));
  } catch (const json::exception&) {
    refuse("it is damaged: a number is out of range");
  }
}

Run run_in(const json& document) {
  const json& schema = member(document, "schema");
  if (schema.is_number() && schema > newest_schema) {
    refuse(fmt::format("its schema is {}, and this cliffless reads up to {}: upgrade it",
                       schema.dump(), newest_schema));
  }
  if (schema != newest_schema || !member(document, "results").is_array())
    refuse("it is not from `cliffless bench --json`");
  Run run{text_in(document, "command"), machine_in(member(document, "device"))};
  for (const json& object : document["results"]) {
    try {
      run.results.push_back(result_in(object, run.machine));
    } catch (const std::invalid_argument& error) {
      refuse(fmt::format("result {} is damaged: {}", run.results.size() + 1, error.what()));
    }
  }
  if (run.results.empty()) refuse("it has no results");
  return run;
}

}  // namespace

Run read_json(const std::string& path) {
  try {
    return run_in(parsed(path));
  } catch (const std::invalid_argument& error) {
    refuse(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace cliffless::report
