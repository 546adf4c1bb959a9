#include "cliffless/tune.h"

#include "api/boundary.hpp"
#include "api/context.hpp"
#include "api/gemm_problem.hpp"

namespace cliffless::api {
namespace {

TuningRequest request_from(const cliffless_tune_options& options) {
  constexpr double default_seconds = 170, max_seconds = 3600;
  const bool in_range = options.seconds >= 0 && options.seconds <= max_seconds;  // and no NaN
  if (!in_range) refuse("options.seconds is {}, outside 0..{}", options.seconds, max_seconds);
  if (options.calls == nullptr && options.call_count > 0) refuse("options.calls is null");
  TuningRequest request{
      options.seconds > 0 ? options.seconds : default_seconds,
      {},
      [options](double share) {
        if (options.progress != nullptr) options.progress(options.user, share);
      },
      [options](std::size_t call, const char* kernel, double seconds, double cublas_seconds) {
        if (options.measured != nullptr)
          options.measured(options.user, call, kernel, seconds, cublas_seconds);
      },
      options.only_linalg != 0};
  for (std::size_t i = 0; i < options.call_count; ++i) {
    const cliffless_call& call = options.calls[i];
    const auto problem =
        make_gemm_problem(call.a, call.b, call.c,
                          read_sized(call.options, cliffless_gemm_defaults(), "a call's options"));
    if (!problem) refuse("calls[{}] changes nothing", i);
    request.calls.push_back(*problem);
  }
  return request;
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless;
using namespace cliffless::api;

cliffless_status cliffless_describe_profile(const cliffless_context* context,
                                            cliffless_profile_info* info) {
  return guarded([&] {
    const ProfileInUse found = required(context, "context").backend->describe_profile();
    cliffless_profile_info result{};
    found.card.copy(result.card, sizeof result.card - 1);
    found.path.copy(result.path, sizeof result.path - 1);
    found.summary.copy(result.summary, sizeof result.summary - 1);
    result.is_tuned = found.is_tuned ? 1 : 0;
    write_sized(info, result, "info");
  });
}

cliffless_status cliffless_tune(const cliffless_context* context,
                                const cliffless_tune_options* options) {
  return guarded([&] {
    const Backend& backend = *required(context, "context").backend;
    backend.tune(request_from(read_sized(options, {}, "options")));
  });
}
