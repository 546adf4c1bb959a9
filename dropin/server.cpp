#include "server.hpp"

#include "job.hpp"
#include "libraries.hpp"
#include "notes.hpp"
#include "verify.hpp"

namespace cliffless::dropin {
namespace {

constexpr std::size_t most_verdicts = 16384;

Outcome refusal() { return {Reason::refused, libraries().last_error()}; }

/// Large aligned copies go in pieces. Should a later one fail, cuBLAS takes the whole call, which
/// is right only if it ignores C.
bool may_fail_midway(const cliffless_plan& plan) {
  constexpr std::size_t least_bytes_of_piece = std::size_t{100} << 20;
  return std::string_view(plan.kernel) == "packed" && plan.scratch_bytes >= least_bytes_of_piece;
}

void note_profile(const cliffless_context* context) {
  CallStatistics* statistics = shared_statistics();
  if (statistics == nullptr) return;
  statistics->profile.try_write([context] {
    cliffless_profile_info info{};
    info.size = sizeof info;
    libraries().describe_profile(context, &info);
    return info;
  });
}

bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status{};
  return libraries().get_capture_info(stream, &status, nullptr, nullptr, nullptr, nullptr) !=
             CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

Outcome Server::try_to_serve(const Call& call, const Forward& forward) {
  if (!libraries().failure.empty()) return {Reason::no_library, libraries().failure.c_str()};
  const auto id = current_context_id();
  if (!id) return {Reason::context};
  if (!contexts_ || contexts_->context_id() != *id) {
    verdicts_.clear();
    contexts_.emplace(*id, lender_.allocator());
  }
  Contexts& contexts = *contexts_;
  auto known = verdicts_.find(call.shape);
  if (known == verdicts_.end()) {
    if (const auto failure = judge(call, contexts)) return *failure;
    known = verdicts_.find(call.shape);
  }
  const Outcome outcome =
      known->second.wins ? serve(call, known->second, contexts, forward) : Outcome{Reason::no_win};
  contexts.drop_replaced();
  return outcome;
}

std::optional<Outcome> Server::judge(const Call& call, Contexts& contexts) {
  const Job job(call);
  cliffless_plan plan{};
  const auto plan_with = [&](bool uses_cublas) -> std::optional<Outcome> {
    // Those that borrow reserve nothing, so moving them to this stream gives nothing back.
    const cliffless_context* context = contexts.get({uses_cublas, true}, call.stream);
    if (context == nullptr) return contexts.failure();
    note_profile(context);
    return job.plan(context, plan) == CLIFFLESS_OK ? std::nullopt : std::optional(refusal());
  };
  bool uses_cublas = has_our_release_of_cublas();
  if (const auto failure = plan_with(uses_cublas)) return failure;
  if (plan.beats_cublas != 0 && may_fail_midway(plan) &&
      call.shape.scalars != Scalars::beta_is_zero) {
    uses_cublas = false;
    if (const auto failure = plan_with(uses_cublas)) return failure;
  }
  Verdict verdict{plan.beats_cublas != 0, uses_cublas, plan.scratch_bytes, plan.kernel};
  if (verdicts_.size() >= most_verdicts) verdicts_.clear();
  verdicts_.emplace(call.shape, std::move(verdict));
  return std::nullopt;
}

Outcome Server::serve(const Call& call, const Verdict& verdict, Contexts& contexts,
                      const Forward& forward) {
  const Lender::Source source = lender_.prepare(verdict.scratch_bytes, call.stream);
  if (source == Lender::Source::none) return {Reason::graph_memory};
  const cliffless_context* context =
      contexts.get({verdict.uses_cublas, source == Lender::Source::loan}, call.stream);
  if (context == nullptr) return contexts.failure();

  const Outcome served{Reason::served, verdict.kernel.c_str()};
  if (is_asked_to(Purpose::verify) && !is_captured(call.stream)) {
    if (Record* record = shared_statistics()->record_for(call.shape, served.reason, served.detail))
      record->verification.try_write([&] { return verify(call, forward, context, call.stream); });
  }
  // Arguments and memory are refused before C is written, so cuBLAS can still take the call.
  return Job(call).run(context) == CLIFFLESS_OK ? served : refusal();
}

}  // namespace cliffless::dropin
