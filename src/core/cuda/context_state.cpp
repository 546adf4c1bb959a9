#include "core/cuda/context_state.hpp"

#include <map>
#include <mutex>
#include <tuple>

#include "core/cuda/check.hpp"
#include "core/cuda/relaxed_capture.hpp"
#include "gemm/cublas/cuda/scalars.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

constexpr unsigned long long no_id = ~0ULL;

unsigned long long current_context_id() {
  unsigned long long id = 0;
  return driver().context_id(nullptr, &id) == CUDA_SUCCESS ? id : no_id;
}

/// Any address may be asked about, and no later allocation gets the same number.
unsigned long long allocation_id(const void* address) {
  unsigned long long id = 0;
  const CUresult result = driver().pointer_attribute(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                     reinterpret_cast<CUdeviceptr>(address));
  return result == CUDA_SUCCESS ? id : no_id;
}

struct Opened {
  std::shared_ptr<ContextState> state;
  bool is_new;
};

Opened open_current(int ordinal) {
  static std::mutex mutex;
  // Never destroyed: programs call us while they exit, too.
  static auto& states = *new std::map<unsigned long long, std::shared_ptr<ContextState>>;
  const unsigned long long id = current_context_id();
  const std::scoped_lock lock(mutex);
  if (const auto found = states.find(id); found != states.end()) return {found->second, false};

  const RelaxedCapture relaxed;
  std::erase_if(states, [](const auto& entry) {
    if (entry.second->is_alive()) return false;
    entry.second->pool().give_all_back();
    return true;
  });
  CUcontext context = nullptr;
  check(driver().current_context(&context), "find the current CUDA context");
  return {states.emplace(id, std::make_shared<ContextState>(context, ordinal)).first->second, true};
}

}  // namespace

std::shared_ptr<ContextState> ContextState::open(int ordinal) {
  require_device(ordinal);
  // Asked of no context, the later calls fail, which compute-sanitizer reports as our error.
  CUcontext context = nullptr;
  CUdevice current = 0;
  const bool has_context =
      driver().current_context(&context) == CUDA_SUCCESS && context != nullptr &&
      driver().current_device(&current) == CUDA_SUCCESS && current_context_id() != no_id;
  if (ordinal == CLIFFLESS_CURRENT_DEVICE)
    check(cudaGetDevice(&ordinal), "find the current device");
  if (has_context && current == ordinal) return open_current(ordinal).state;

  const RelaxedCapture relaxed;
  CUcontext primary = nullptr;
  check(driver().retain_primary_context(&primary, ordinal), "start the device");
  // Whoever made the state holds the context, and one hold is enough.
  const auto release = [ordinal](CUcontext) { driver().release_primary_context(ordinal); };
  std::unique_ptr<CUctx_st, decltype(release)> hold(primary, release);
  const CurrentContext entered(primary);
  const auto [state, is_new] = open_current(ordinal);
  if (is_new) std::ignore = hold.release();
  return state;
}

ContextState::ContextState(CUcontext context, int ordinal)
    : context_(context),
      id_(current_context_id()),
      device_(prepare_device(ordinal)),
      one_(address_of_one()),
      allocation_of_one_(allocation_id(one_)),
      pool_(ordinal) {}

/// The handle of a destroyed context may not be used, not even to ask. Its memory can tell.
bool ContextState::is_alive() const { return allocation_id(one_) == allocation_of_one_; }

std::shared_ptr<const plan::Selector> ContextState::selector() {
  const std::scoped_lock lock(mutex_);
  if (!selector_) {
    selector_ = std::make_shared<plan::Selector>(
        plan::find_evidence(device_.kind, device_.card, plan::profile_path(device_.kind)));
  }
  return selector_;
}

void ContextState::forget_profile() {
  const std::scoped_lock lock(mutex_);
  selector_.reset();
}

CurrentContext::CurrentContext(CUcontext context) { push(context); }

CurrentContext::CurrentContext(const ContextState& state) {
  if (current_context_id() == state.id()) return;
  if (!state.is_alive()) {
    fail(Status::device_error,
         "this context has outlived its CUDA context, which a reset, cuCtxDestroy, a fork or the "
         "program's exit has ended: create a new context");
  }
  push(state.context_);
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  if (is_pushed_) driver().pop_context(&popped);
}

void CurrentContext::push(CUcontext context) {
  check(driver().push_context(context), "select the CUDA context");
  is_pushed_ = true;
}

}  // namespace cliffless::cuda
