#include "server.hpp"

#include <algorithm>

#include "job.hpp"
#include "libraries.hpp"
#include "notes.hpp"
#include "verify.hpp"

namespace cliffless::dropin {
namespace {

constexpr std::size_t most_verdicts = 16384;

Outcome refusal() { return {Reason::refused, libraries().last_error()}; }

/// Should the copies fail midway, cuBLAS takes the call, which is right only if it ignores C.
bool may_get_aligned_copies(const Shape& x) {
  return x.operation == Operation::gemm && (x.type == CLIFFLESS_F16 || x.type == CLIFFLESS_BF16) &&
         x.scalars == Scalars::beta_is_zero && std::min({x.m, x.n, x.k}) > 32 &&
         has_our_release_of_cublas();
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
  Verdict verdict;
  for (const bool uses_cublas : {false, true}) {
    if (uses_cublas && !may_get_aligned_copies(call.shape)) break;
    // Those that borrow reserve nothing, so moving them to this stream gives nothing back.
    const cliffless_context* context = contexts.get({uses_cublas, true}, call.stream);
    if (context == nullptr) return contexts.failure();
    cliffless_plan plan{};
    if (job.plan(context, plan) != CLIFFLESS_OK) return refusal();
    const bool wins = plan.beats_cublas != 0;
    if (!uses_cublas || (wins && std::string_view(plan.kernel) == "packed"))
      verdict = {wins, uses_cublas, plan.scratch_bytes, plan.kernel};
  }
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
