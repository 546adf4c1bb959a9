#include "route.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <unordered_map>
#include <utility>

#include "job.hpp"
#include "libraries.hpp"
#include "loader.hpp"
#include "notes.hpp"
#include "verify.hpp"
#include "watch.hpp"

namespace cliffless::dropin {
namespace {

struct Outcome {
  Reason reason;
  const char* detail = "";
};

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
  const auto [shortest, longest] = std::minmax({call.shape.m, call.shape.n, call.shape.k});
  return call.allows_tf32 && call.shape.type == CLIFFLESS_F32 &&
         call.shape.operation == Operation::gemm && shortest > 32 && longest > 64;
}

/// The library prepares its kernels once for each device, in the context that is current then.
bool is_first_on_its_device(unsigned long long context_id) {
  static std::array<std::atomic<unsigned long long>, 64> first_ids;  // plus one
  CUdevice device = 0;
  if (libraries().get_device(&device) != CUDA_SUCCESS || device >= std::ssize(first_ids))
    return false;
  unsigned long long first = 0;
  return first_ids[device].compare_exchange_strong(first, context_id + 1) ||
         first == context_id + 1;
}

/// If so, the library finds the program's own copy when it asks for cuBLAS.
bool has_our_release_of_cublas() {
  return Object{"libcublas.so." + std::to_string(CUBLAS_VER_MAJOR), {}}.open() != nullptr;
}

/// Should our kernel fail, cuBLAS takes the call, and needs C as it was unless beta is 0. Only
/// aligned copies can fail after a part of C is written.
bool can_fall_back(const cliffless_plan& plan, const Shape& shape) {
  return std::string_view(plan.kernel) != "packed" || shape.scalars == Scalars::beta_is_zero;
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
  ~Router() {
    only_forwards = true;
    drop_context();
  }

  Outcome try_to_serve(Call& call, const Cublas& cublas, const Forward& forward) {
    if (const auto obstacle = obstacle_in(call)) return {*obstacle};
    if (const auto obstacle = read_handle(call, cublas)) return {*obstacle};
    if (is_asked_to(Purpose::watch)) return {Reason::watched};
    if (gains_by_tf32(call)) return {Reason::no_win};
    auto known = verdicts_.find(call.shape);
    if (known != verdicts_.end() && !known->second.wins) return {Reason::no_win};

    CUstream stream = nullptr;
    if (cublas.get_stream(call.handle, &stream) != CUBLAS_STATUS_SUCCESS) return {Reason::invalid};
    if (const auto failure = prepare_context(stream)) return *failure;
    const Job job(call);
    if (known == verdicts_.end()) {
      cliffless_plan plan{};
      if (job.plan(context_, plan) != CLIFFLESS_OK) return refusal();
      if (verdicts_.size() >= most_verdicts) verdicts_.clear();
      const Verdict verdict{plan.beats_cublas != 0 && can_fall_back(plan, call.shape),
                            plan.scratch_bytes > 0, plan.kernel};
      known = verdicts_.emplace(call.shape, verdict).first;
    }
    const Verdict& verdict = known->second;
    if (!verdict.wins) return {Reason::no_win};
    // A graph that allocates cannot be cloned, nested, or instantiated twice.
    if (verdict.needs_scratch && is_captured(stream)) return {Reason::capture};

    const Outcome served{Reason::served, verdict.kernel.c_str()};
    if (is_asked_to(Purpose::verify) && !is_captured(stream)) {
      if (Record* record = shared_ledger()->record_for(call.shape, served.reason, served.detail))
        record->verification.try_write([&] { return verify(call, forward, context_, stream); });
    }
    return job.run(context_) == CLIFFLESS_OK ? served : refusal();
  }

 private:
  static constexpr std::size_t most_verdicts = 16384;

  struct Verdict {
    bool wins;
    bool needs_scratch;
    std::string kernel;
  };

  static Outcome refusal() { return {Reason::refused, libraries().last_error()}; }

  std::optional<Outcome> prepare_context(CUstream stream) {
    const Libraries& library = libraries();
    if (!library.failure.empty()) return Outcome{Reason::no_library, library.failure.c_str()};
    unsigned long long id = 0;
    if (library.get_context_id(nullptr, &id) != CUDA_SUCCESS) return Outcome{Reason::context};
    if (context_ != nullptr && id == context_id_ && stream == stream_) return std::nullopt;
    if (id == unusable_id_) return Outcome{Reason::no_library, failure_.c_str()};
    if (!is_first_on_its_device(id)) return Outcome{Reason::context};

    drop_context();
    cliffless_context_options options = cliffless_context_defaults(CLIFFLESS_BACKEND_CUDA);
    options.stream = stream;
    options.without_cublas = has_our_release_of_cublas() ? 0 : 1;
    if (library.create_context(&options, &context_) != CLIFFLESS_OK) {
      unusable_id_ = id;
      failure_ = library.last_error();
      return Outcome{Reason::no_library, failure_.c_str()};
    }
    context_id_ = id;
    stream_ = stream;
    return std::nullopt;
  }

  void drop_context() {
    if (context_ != nullptr) libraries().destroy_context(std::exchange(context_, nullptr));
  }

  std::unordered_map<Shape, Verdict, ShapeHash> verdicts_;
  cliffless_context* context_ = nullptr;
  unsigned long long context_id_ = 0;
  CUstream stream_ = nullptr;
  std::optional<unsigned long long> unusable_id_;  // such as a card that this build has no code for
  std::string failure_;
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
