#include "api/context.hpp"

#include <cstdint>

#include "api/boundary.hpp"

namespace cliffless::api {
namespace {

void validate(const cliffless_context_options& options) {
  constexpr int max_threads = 4096;
  if (options.backend < CLIFFLESS_BACKEND_AUTOMATIC || options.backend > CLIFFLESS_BACKEND_CUDA) {
    refuse("options.backend is {}, which is no cliffless_backend", options.backend);
  }
  if (options.device < CLIFFLESS_CURRENT_DEVICE) refuse("options.device is {}", options.device);
  if (options.threads < 0 || options.threads > max_threads) {
    refuse("options.threads is {}, outside 0..{}", options.threads, max_threads);
  }
  if (options.without_cublas != 0 && options.without_cublas != 1)
    refuse("options.without_cublas is {}, not 0 or 1", options.without_cublas);
  if (options.workspace == nullptr && options.workspace_bytes != 0) {
    refuse("options.workspace is null, but options.workspace_bytes is {}", options.workspace_bytes);
  }
  if (reinterpret_cast<std::uintptr_t>(options.workspace) % 256 != 0) {
    refuse("options.workspace is {}, which is not aligned to 256 bytes", options.workspace);
  }
  if ((options.allocator.allocate == nullptr) != (options.allocator.release == nullptr)) {
    refuse("options.allocator needs both allocate and release");
  }
  if (options.workspace != nullptr && options.allocator.allocate != nullptr) {
    refuse("options.workspace and options.allocator are both set: choose one");
  }
}

std::unique_ptr<cliffless_context> create(cliffless_context_options options) {
  validate(options);
  if (options.backend == CLIFFLESS_BACKEND_AUTOMATIC) {
    const bool names_a_gpu =
        options.device != CLIFFLESS_CURRENT_DEVICE || options.stream != nullptr;
    const bool use_cuda = names_a_gpu || cuda::device_count() > 0;
    options.backend = use_cuda ? CLIFFLESS_BACKEND_CUDA : CLIFFLESS_BACKEND_CPU;
  }
  auto context = std::make_unique<cliffless_context>();
  if (options.backend == CLIFFLESS_BACKEND_CUDA) {
    options.threads = 0;
    context->backend = cuda::make_backend(options);
  } else {
    options.device = -1;
    options.stream = nullptr;
    context->backend = cpu::make_backend(options);
  }
  context->options = options;
  return context;
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless::api;

cliffless_status cliffless_context_create(const cliffless_context_options* options,
                                          cliffless_context** context) {
  return guarded([&] {
    required(context, "context") = nullptr;
    const auto defaults = cliffless_context_defaults(CLIFFLESS_BACKEND_AUTOMATIC);
    *context = create(read_sized(options, defaults, "options")).release();
  });
}

void cliffless_context_destroy(cliffless_context* context) { delete context; }

cliffless_status cliffless_context_get(const cliffless_context* context,
                                       cliffless_context_options* options) {
  return guarded([&] { write_sized(options, required(context, "context").options, "options"); });
}

int cliffless_cuda_device_count() { return cliffless::cuda::device_count(); }
