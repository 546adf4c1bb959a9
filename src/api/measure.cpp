#include "cliffless/measure.h"

#include "api/boundary.hpp"
#include "api/context.hpp"
#include "measure/ceilings.hpp"
#include "measure/method.hpp"

namespace cliffless::api {
namespace {

std::unique_ptr<measuring::Probe> probe_for(const cliffless_context* context) {
  return required(context, "context").backend->make_probe();
}

void stop_unless_ok(cliffless_status status, std::string_view callback) {
  if (status == CLIFFLESS_OK) return;
  fail(static_cast<Status>(status), "work.{} returned status {}, so there is no time", callback,
       static_cast<int>(status));
}

void validate(const cliffless_work& work) {
  constexpr double max_seconds = 3600;
  if (work.run == nullptr) refuse("work.run is null");
  if (work.copies < 0) refuse("copies is {}", work.copies);
  const bool in_range = work.seconds >= 0 && work.seconds <= max_seconds;  // and no NaN
  if (!in_range) refuse("seconds is {}, outside 0..{}", work.seconds, max_seconds);
  if (work.outputs == nullptr && work.output_count > 0) refuse("work.outputs is null");
  for (std::size_t i = 0; i < work.output_count; ++i) {
    if (work.outputs[i].data == nullptr && work.outputs[i].bytes > 0)
      refuse("outputs[{}].data is null", i);
  }
}

measuring::Work work_from(const cliffless_work& raw) {
  validate(raw);
  measuring::Work work{
      .run = [raw](std::int64_t copy) { stop_unless_ok(raw.run(raw.user, copy), "run"); },
      .outputs = {raw.outputs, raw.output_count},
      .bytes = raw.bytes,
      .copies = std::max<std::int64_t>(raw.copies, 1),
      .hot = raw.hot != 0,
      .wait = raw.wait != 0};
  if (raw.seconds > 0) work.seconds = raw.seconds;
  if (raw.prepare != nullptr)
    work.prepare = [raw] { stop_unless_ok(raw.prepare(raw.user), "prepare"); };
  if (raw.check != nullptr) work.check = [raw] { stop_unless_ok(raw.check(raw.user), "check"); };
  return work;
}

/// Refuses a bad `out` before the measuring, not after it.
template <class Struct, class Measure>
cliffless_status fill(Struct* out, std::string_view name, const Measure& measure) {
  return guarded([&] {
    check_size(required(out, name), name);
    write_sized(out, measure(), name);
  });
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless;
using namespace cliffless::api;

cliffless_status cliffless_measure(const cliffless_context* context, const cliffless_work* work,
                                   cliffless_timing* timing) {
  return fill(timing, "timing", [&] {
    const measuring::Work checked = work_from(read_sized(&required(work, "work"), {}, "work"));
    return time_work(*probe_for(context), checked);
  });
}

cliffless_status cliffless_describe_device(const cliffless_context* context,
                                           cliffless_device_info* info) {
  return fill(info, "info", [&] { return probe_for(context)->describe(); });
}

cliffless_status cliffless_measure_ceilings(const cliffless_context* context,
                                            cliffless_ceilings* ceilings) {
  return fill(ceilings, "ceilings", [&] {
    const auto probe = probe_for(context);
    return measure_ceilings(*probe, *context->backend);
  });
}

cliffless_status cliffless_measure_transfers(const cliffless_context* context,
                                             cliffless_transfers* transfers) {
  return fill(transfers, "transfers", [&] { return probe_for(context)->measure_transfers(); });
}
