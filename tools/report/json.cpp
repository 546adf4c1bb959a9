#include "report/files.hpp"
#include "report/json_lines.hpp"

namespace cliffless::report {
namespace {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json json_of(const Machine& machine) {
  const DeviceInfo& info = machine.info;
  const Ceilings& ceilings = machine.ceilings;
  Json json = {{"id", machine.device},
               {"name", std::string(info.name)},
               {"processors", info.processors},
               {"memory_bytes", info.memory_bytes},
               {"cache_bytes", info.cache_bytes},
               {"copy_bandwidth", ceilings.copy_bandwidth},
               {"f32_rate", ceilings.f32_rate},
               {"f64_rate", ceilings.f64_rate},
               {"f16_rate", ceilings.f16_rate},
               {"bf16_rate", ceilings.bf16_rate}};
  if (info.architecture > 0) {
    json.update({{"architecture", info.architecture},
                 {"driver", info.driver},
                 {"runtime", info.runtime},
                 {"f64_fma_rate", ceilings.f64_fma_rate},
                 {"launch_seconds", ceilings.launch_seconds},
                 {"launch_and_wait_seconds", ceilings.launch_and_wait_seconds}});
  }
  if (const auto& transfers = machine.transfers) {
    json.update({{"pinned_to_device", transfers->pinned_to_device},
                 {"device_to_pinned", transfers->device_to_pinned},
                 {"pageable_to_device", transfers->pageable_to_device},
                 {"device_to_pageable", transfers->device_to_pageable}});
  }
  return json;
}

void add_attempt(Json& json, const Attempt& attempt) {
  json["seconds"] = or_null(seconds_of(attempt));
  json["error"] = or_null(attempt.error);
  if (const auto& timing = attempt.timing) {
    json["spread"] = timing->spread;
    json["samples"] = timing->samples;
    if (const auto warnings = warning_ids(*timing); !warnings.empty()) json["warnings"] = warnings;
  } else {
    json["failure"] = attempt.failure;
  }
}

Json json_of(const Result& result) {
  Json json = {{"op", result.op}};
  for (const Parameter& parameter : result.parameters) {
    json[parameter.flag] =
        std::visit([](const auto& value) { return Json(value); }, parameter.value);
  }
  json["ok"] = result.ok();
  json["kernel"] = result.ours.name;
  add_attempt(json, result.ours);
  if (result.items > 0) json["seconds_with_transfers"] = or_null(result.seconds_with_transfers);
  json["floor_seconds"] = result.floor_seconds;
  json["bytes"] = result.bytes;
  json["operations"] = result.operations;
  json["peer"] = {{"name", result.peer.name}};
  add_attempt(json["peer"], result.peer);
  return json;
}

}  // namespace

std::string to_json(const Run& run) {
  std::string text = open_document(cliffless_version(), run.command) +
                     ",\n \"device\": " + dump(json_of(run.machine)) + ",\n \"results\": ";
  append_lines(text, run.results, [](const Result& result) { return json_of(result); });
  return text + "}\n";
}

}  // namespace cliffless::report
