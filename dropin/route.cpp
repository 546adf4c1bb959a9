#include "route.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <unordered_map>

#include "contexts.hpp"
#include "job.hpp"
#include "libraries.hpp"
#include "notes.hpp"
#include "verify.hpp"
#include "watch.hpp"

namespace cliffless::dropin {
namespace {

/// Set during a call, which may come back to us, and after the thread's router is gone.
thread_local bool only_forwards = false;

thread_local std::optional<WatchedCall> watched_call;

bool is_asked_to(Purpose purpose) {
  const Ledger* ledger = shared_ledger();
  return ledger != nullptr && ledger->purpose == purpose;
}

bool is_asked_to_split() {
  static const char* const precision = std::getenv(precision_variable);
  static const bool is_asked = precision != nullptr && std::string_view(precision) == "split";
  return is_asked;
}

std::uint8_t misaligned_operands(const Call& call) {
  const auto bits = [](const void* data, int operand) {
    const int zeros = std::countr_zero(reinterpret_cast<std::uintptr_t>(data));
    return std::clamp(4 - zeros, 0, 3) << 2 * operand;
  };
  if (call.shape.batch == Batch::pointers) return 0;
  return bits(call.a, 0) | bits(call.b, 1) | bits(call.c, 2);
}

/// Completes the call's shape.
std::optional<Reason> read_handle(Call& call, const Cublas& cublas) {
  cublasMath_t math{};
  cublasPointerMode_t pointers{};
  if (cublas.get_math_mode(call.handle, &math) != CUBLAS_STATUS_SUCCESS ||
      cublas.get_pointer_mode(call.handle, &pointers) != CUBLAS_STATUS_SUCCESS)
    return Reason::invalid;
  // We never lower the precision, which these two modes leave open.
  const int mode = math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if (mode != CUBLAS_DEFAULT_MATH && mode != CUBLAS_TF32_TENSOR_OP_MATH) return Reason::mode;
  if (mode == CUBLAS_TF32_TENSOR_OP_MATH) call.allows_tf32 = true;
  call.may_split = is_asked_to_split();

  Shape& x = call.shape;
  x.misaligned = misaligned_operands(call);
  if (pointers == CUBLAS_POINTER_MODE_DEVICE) {
    x.scalars = Scalars::on_device;
  } else if (value_of(call.alpha, x) == 0) {
    x.scalars = Scalars::alpha_is_zero;
    return Reason::empty;
  } else {
    x.scalars = value_of(call.beta, x) == 0 ? Scalars::beta_is_zero : Scalars::both_count;
  }
  return std::nullopt;
}

/// The planner compares us with cuBLAS in plain f32, which TF32 outruns unless memory holds both.
bool gains_by_tf32(const Call& call) {
  const Shape& x = call.shape;
  if (!call.allows_tf32 || x.type != CLIFFLESS_F32 || x.operation != Operation::gemm) return false;
  const auto [shortest, longest] = std::minmax({x.m, x.n, x.k});
  const double elements = x.count * (1.0 * x.m * x.k + 1.0 * x.k * x.n + 1.0 * x.m * x.n);
  const bool is_held_by_memory = (shortest <= 32 || longest <= 64) && elements >= 4e6;
  return longest > 32 && std::min(x.m, x.n) > 1 && !is_held_by_memory;
}

/// Should the copies fail midway, cuBLAS takes the call, which is right only if it ignores C.
bool may_get_aligned_copies(const Shape& x) {
  return x.operation == Operation::gemm && (x.type == CLIFFLESS_F16 || x.type == CLIFFLESS_BF16) &&
         x.scalars == Scalars::beta_is_zero && std::min({x.m, x.n, x.k}) > 32;
}

bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status{};
  return libraries().get_capture_status(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// One for each thread. It remembers enough that a call costs little the second time.
class Router {
 public:
  Router() = default;
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  ~Router() { only_forwards = true; }

  Outcome try_to_serve(Call& call, const Cublas& cublas, const Forward& forward) {
    if (const auto obstacle = obstacle_in(call)) return {*obstacle};
    if (const auto obstacle = read_handle(call, cublas)) return {*obstacle};
    if (is_asked_to(Purpose::watch)) return {Reason::watched};
    if (gains_by_tf32(call)) return {Reason::no_win};
    auto known = verdicts_.find(call.shape);
    if (known != verdicts_.end() && !known->second.may_win()) return {Reason::no_win};

    CUstream stream = nullptr;
    if (cublas.get_stream(call.handle, &stream) != CUBLAS_STATUS_SUCCESS) return {Reason::invalid};
    if (const auto failure = contexts_.move_to(stream)) return *failure;
    const Job job(call);
    if (known == verdicts_.end()) {
      const auto verdict = judge(job, call.shape);
      if (!verdict) return refusal();
      if (verdicts_.size() >= most_verdicts) verdicts_.clear();
      known = verdicts_.emplace(call.shape, *verdict).first;
    }
    const Verdict& verdict = known->second;
    if (!verdict.may_win()) return {Reason::no_win};

    // A graph that allocates cannot be cloned, nested, or instantiated twice.
    const cliffless_context* context =
        verdict.copies_win && !is_captured(stream) ? contexts_.with_cublas() : nullptr;
    const Outcome served{Reason::served, context != nullptr ? copies : verdict.kernel.c_str()};
    if (context == nullptr) {
      if (!verdict.kernel_wins || (verdict.needs_scratch && is_captured(stream)))
        return {Reason::capture};
      context = contexts_.without_cublas();
    }
    if (is_asked_to(Purpose::verify) && !is_captured(stream)) {
      if (Record* record = shared_ledger()->record_for(call.shape, served.reason, served.detail))
        record->verification.try_write([&] { return verify(call, forward, context, stream); });
    }
    // Arguments and memory are refused before C is written, so cuBLAS can still take the call.
    return job.run(context) == CLIFFLESS_OK ? served : refusal();
  }

 private:
  static constexpr std::size_t most_verdicts = 16384;
  static constexpr const char* copies = "packed";

  struct Verdict {
    std::string kernel;  ///< the best that needs no cuBLAS
    bool kernel_wins;
    bool needs_scratch;
    bool copies_win;  ///< over that kernel too

    [[nodiscard]] bool may_win() const { return kernel_wins || copies_win; }
  };

  static Outcome refusal() { return {Reason::refused, libraries().last_error()}; }

  std::optional<Verdict> judge(const Job& job, const Shape& shape) {
    cliffless_plan own{};
    if (job.plan(contexts_.without_cublas(), own) != CLIFFLESS_OK) return std::nullopt;
    const cliffless_context* context =
        may_get_aligned_copies(shape) ? contexts_.with_cublas() : nullptr;
    cliffless_plan best{};
    const bool copies_win = context != nullptr && job.plan(context, best) == CLIFFLESS_OK &&
                            best.beats_cublas != 0 && std::string_view(best.kernel) == copies;
    return Verdict{own.kernel, own.beats_cublas != 0, own.scratch_bytes > 0, copies_win};
  }

  std::unordered_map<Shape, Verdict, ShapeHash> verdicts_;
  Contexts contexts_;
};

}  // namespace

cublasStatus_t route(Call& call, const Cublas& cublas, const Forward& forward) {
  if (only_forwards) return forward(call.c);
  only_forwards = true;
  Outcome outcome{Reason::refused, "the host is out of memory"};
  try {
    thread_local Router router;
    outcome = router.try_to_serve(call, cublas, forward);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): cuBLAS may do without
  }
  const Record* record = note(call.shape, outcome.reason, outcome.detail);
  if (outcome.reason == Reason::watched && record != nullptr)
    watched_call = {static_cast<std::uint32_t>(record - shared_ledger()->records.data())};
  const cublasStatus_t status =
      outcome.reason == Reason::served ? CUBLAS_STATUS_SUCCESS : forward(call.c);
  watched_call.reset();
  only_forwards = false;
  return status;
}

}  // namespace cliffless::dropin

cliffless::dropin::WatchedCall* cliffless_watched_call() {
  auto& call = cliffless::dropin::watched_call;
  return call ? &*call : nullptr;
}
