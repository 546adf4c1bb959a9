#include "route.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "handle_state.hpp"
#include "job.hpp"
#include "notes.hpp"
#include "watch.hpp"

namespace cliffless::dropin {
namespace {

/// cuBLAS and our library may come back to us during a call. That is none of the program's.
thread_local bool is_in_a_call = false;

thread_local std::optional<WatchedCall> watched_call;

/// A call of the program's on a handle, which no other thread uses meanwhile.
class Visit {
 public:
  explicit Visit(cublasHandle_t handle) {
    is_in_a_call = true;
    try {
      state_ = state_of(handle);
      lock_ = std::unique_lock(state_->mutex);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): cuBLAS may do without
    }
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { is_in_a_call = false; }

  /// Null if the host is out of memory.
  [[nodiscard]] Server* server() const { return state_ ? &state_->server : nullptr; }

 private:
  std::shared_ptr<HandleState> state_;
  std::unique_lock<std::mutex> lock_;
};

/// cuBLAS then uses TF32 whatever the math mode.
bool is_forced_to_tf32() {
  static const bool is_forced = is_set("NVIDIA_TF32_OVERRIDE");
  return is_forced;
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

/// Completes the call.
std::optional<Reason> read_handle(Call& call, const Cublas& cublas) {
  cublasMath_t math{};
  cublasPointerMode_t pointers{};
  if (cublas.get_stream(call.handle, &call.stream) != CUBLAS_STATUS_SUCCESS ||
      cublas.get_math_mode(call.handle, &math) != CUBLAS_STATUS_SUCCESS ||
      cublas.get_pointer_mode(call.handle, &pointers) != CUBLAS_STATUS_SUCCESS)
    return Reason::invalid;
  int multiprocessors = 0;
  if (cublas.get_sm_count_target != nullptr)
    cublas.get_sm_count_target(call.handle, &multiprocessors);
  if (multiprocessors != 0) return Reason::sm_count;
  // We never lower the precision, which these two modes leave open.
  const int mode = math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  if (mode != CUBLAS_DEFAULT_MATH && mode != CUBLAS_TF32_TENSOR_OP_MATH) return Reason::mode;

  Shape& x = call.shape;
  if (mode == CUBLAS_TF32_TENSOR_OP_MATH || is_forced_to_tf32()) x.allows_tf32 = true;
  x.may_split = is_asked_to_split();
  x.misaligned = misaligned_operands(call);
  if (pointers == CUBLAS_POINTER_MODE_DEVICE) {
    x.scalars = Scalars::on_device;
  } else if (value_of(call.alpha, x) == 0) {
    x.scalars = Scalars::alpha_is_zero;
    return Reason::empty;
  } else {
    const double beta = value_of(call.beta, x);
    x.scalars = beta == 0 ? Scalars::beta_is_zero : Scalars::both_count;
    if (beta == 1) x.scalars = Scalars::beta_is_one;
  }
  return std::nullopt;
}

Outcome try_to_serve(Call& call, const Cublas& cublas, const Forward& forward, Server* server) {
  if (const auto obstacle = obstacle_in(call)) return {*obstacle};
  if (const auto obstacle = read_handle(call, cublas)) return {*obstacle};
  if (is_asked_to(Purpose::watch)) return {Reason::watched};
  try {
    if (server != nullptr) return server->try_to_serve(call, forward);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): cuBLAS may do without
  }
  return {Reason::refused, "the host is out of memory"};
}

}  // namespace

cublasStatus_t route(Call& call, const Cublas& cublas, const Forward& forward) {
  if (is_in_a_call) return forward(call.c);
  const Visit visit(call.handle);
  const Outcome outcome = try_to_serve(call, cublas, forward, visit.server());
  const Record* record = note(call.shape, outcome.reason, outcome.detail);
  if (outcome.reason == Reason::watched && record != nullptr)
    watched_call = {static_cast<std::uint32_t>(record - shared_statistics()->records.data())};
  const cublasStatus_t status =
      outcome.reason == Reason::served ? CUBLAS_STATUS_SUCCESS : forward(call.c);
  watched_call.reset();
  return status;
}

cublasStatus_t route_workspace(cublasHandle_t handle, std::span<char> workspace,
                               const Cublas& cublas, const PassOn& pass_on) {
  if (is_in_a_call) return pass_on();
  const Visit visit(handle);
  const cublasStatus_t status = pass_on();
  CUstream stream = nullptr;
  if (status != CUBLAS_STATUS_SUCCESS || workspace.data() == nullptr ||
      cublas.get_stream(handle, &stream) != CUBLAS_STATUS_SUCCESS)
    workspace = {};
  if (Server* server = visit.server()) server->lender().set_workspace(workspace, stream);
  return status;
}

cublasStatus_t route_destruction(cublasHandle_t handle, const PassOn& pass_on) {
  // It ends after cuBLAS has waited for the device, when its scratch memory is idle.
  const std::shared_ptr<HandleState> state = forget(handle);
  return pass_on();
}

}  // namespace cliffless::dropin

cliffless::dropin::WatchedCall* cliffless_watched_call() {
  auto& call = cliffless::dropin::watched_call;
  return call ? &*call : nullptr;
}
