#include "report/text.hpp"

#include <algorithm>
#include <cmath>

#include "report/units.hpp"

namespace cliffless::report {
namespace {

constexpr auto columns = "{:<{}}  {:>9}  {:>9}  {:>8}  {:>14}  {:>10}  {:>7}";

template <class Format>
std::string or_dash(std::optional<double> value, const Format& format) {
  return value ? format(*value) : "-";
}

std::string notes_on(const Result& result) {
  std::vector<std::string> notes;
  if (const auto& timing = result.ours.timing) {
    if (const auto seconds = result.seconds_with_transfers; seconds && seconds != timing->seconds)
      notes.push_back(format_seconds(*seconds) + " with transfers");
    if (timing->launch_bound) notes.emplace_back("mostly launch");
    if (timing->from_cache) notes.emplace_back("from cache");
    if (timing->host_time) notes.emplace_back("with host time");
    if (timing->noisy) notes.push_back(fmt::format("noisy ({:.0f}%)", 100 * timing->spread));
  } else {
    notes.push_back("FAILED: " + result.ours.failure);
  }
  if (!result.peer.failure.empty()) notes.push_back(result.peer.name + ": " + result.peer.failure);
  return notes.empty() ? "" : fmt::format("  {}", fmt::join(notes, "; "));
}

/// "NAME: geometric mean ..., worst ... (CASE)", or nothing if no result has the figure.
template <class Format>
std::string overview(std::span<const Result> results, const std::string& name,
                     std::optional<double> (Result::*figure)() const, const Format& format) {
  double log_sum = 0;
  int count = 0;
  double least = HUGE_VAL;
  std::string worst;
  for (const Result& result : results) {
    const auto value = (result.*figure)();
    if (!value) continue;
    log_sum += std::log(*value);
    ++count;
    if (*value < least) worst = result.label;
    least = std::min(least, *value);
  }
  if (count < 2) return "";
  return fmt::format("{}: geometric mean {}, worst {} ({})", name,
                     format(std::exp(log_sum / count)), format(least), worst);
}

}  // namespace

std::string machine_text(const Machine& machine) {
  const DeviceInfo& info = machine.info;
  const Ceilings& ceilings = machine.ceilings;
  const bool is_gpu = info.architecture > 0;
  std::string text = fmt::format("{}: {}\n", machine.device, info.name);
  const auto add = [&text](std::string_view name, const std::string& value) {
    text += fmt::format("  {:<30}{}\n", name, value);
  };
  const auto version = [](int number) {
    return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
  };

  if (is_gpu) {
    add("architecture",
        fmt::format("sm_{}, {} multiprocessors", info.architecture, info.processors));
    add("CUDA", fmt::format("driver {}, toolkit {}", version(info.driver), version(info.runtime)));
  } else {
    add("threads", std::to_string(info.processors));
  }
  add("memory", format_bytes(info.memory_bytes) + ", " + format_bytes(info.free_bytes) + " free");
  add("last-level cache", format_bytes(info.cache_bytes));

  text += "Measured bandwidth\n";
  add(is_gpu ? "device to device" : "copy",
      format_bandwidth(ceilings.copy_bandwidth) + ", read plus written");
  if (const auto& transfers = machine.transfers) {
    add("host to device, pinned", format_bandwidth(transfers->pinned_to_device));
    add("host to device, pageable", format_bandwidth(transfers->pageable_to_device));
    add("device to host, pinned", format_bandwidth(transfers->device_to_pinned));
    add("device to host, pageable", format_bandwidth(transfers->device_to_pageable));
  }

  text += "Measured arithmetic\n";
  add(is_gpu ? "f32 FMA" : "f32 GEMM", format_rate(ceilings.f32_rate));
  if (is_gpu) add("f64 FMA", format_rate(ceilings.f64_fma_rate));
  add("f64 GEMM", format_rate(ceilings.f64_rate));
  if (!is_gpu) return text;
  add("f16 GEMM", format_rate(ceilings.f16_rate));
  add("bf16 GEMM", format_rate(ceilings.bf16_rate));

  text += "Measured cost of an empty kernel\n";
  add("on the device", format_seconds(ceilings.launch_seconds));
  add("launch and wait, on the host", format_seconds(ceilings.launch_and_wait_seconds));
  return text;
}

std::string Table::head(const Machine& machine) const {
  return fmt::format("{}: {}, which copies at {}\n\n", machine.device, machine.info.name,
                     format_bandwidth(machine.ceilings.copy_bandwidth)) +
         fmt::format(columns, "case", label_width_, "cliffless", peer_name_, "speed-up", "rate",
                     "efficiency", "error") +
         '\n';
}

std::string Table::row(const Result& result) const {
  const auto rate = [&result](double seconds) {
    if (result.items > 0) return format_item_rate(result.items / seconds);
    return result.bound_by_memory ? format_bandwidth(result.bytes / seconds)
                                  : format_rate(result.operations / seconds);
  };
  return fmt::format(
             columns, result.label, label_width_, or_dash(seconds_of(result.ours), format_seconds),
             or_dash(seconds_of(result.peer), format_seconds),
             or_dash(result.speedup(), format_speedup), or_dash(seconds_of(result.ours), rate),
             or_dash(result.efficiency(), format_efficiency),
             or_dash(result.ours.error, format_error)) +
         notes_on(result) + '\n';
}

std::string peer_of(std::span<const Result> results) {
  const std::string& first = results.front().peer.name;
  const auto has_it = [&first](const Result& result) { return result.peer.name == first; };
  return std::ranges::all_of(results, has_it) ? first : "peer";
}

std::vector<std::string> summary_of(std::span<const Result> results) {
  if (results.empty()) return {};
  std::vector lines = {
      overview(results, "efficiency", &Result::efficiency, format_efficiency),
      overview(results, "speed-up over " + peer_of(results), &Result::speedup, format_speedup)};
  std::erase(lines, "");
  if (const auto failed = std::ssize(results) - std::ranges::count_if(results, &Result::ok);
      failed > 0) {
    lines.push_back(fmt::format("{} of {} cases FAILED", failed, results.size()));
  }
  return lines;
}

std::string summary_text(std::span<const Result> results) {
  const auto lines = summary_of(results);
  return lines.empty() ? "" : fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

}  // namespace cliffless::report
