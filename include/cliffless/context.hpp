#pragma once

#include <cstddef>
#include <memory>

#include "cliffless/cliffless.h"
#include "cliffless/error.hpp"

namespace cliffless {

/// The same type as cudaStream_t.
using Stream = CUstream_st*;

/// A source of stream-ordered device memory; see cliffless_allocator.
using Allocator = cliffless_allocator;

struct CpuOptions {
  int threads = 0;  ///< 0 is OpenMP's default
};

/// Scratch memory comes from `workspace` or `allocator`, or with neither from the library's pool.
struct CudaOptions {
  int device = CLIFFLESS_CURRENT_DEVICE;
  void* workspace = nullptr;  ///< aligned to 256 bytes, and used by one stream at a time
  std::size_t workspace_bytes = 0;
  Allocator allocator = {};
  bool without_cublas = false;  ///< never loads it, which makes large products slow
};

/// Where operations run. Immutable, cheap to create and to copy, and safe to share among threads.
class Context {
 public:
  /// Works on host memory, and returns when the work is done.
  static Context cpu(const CpuOptions& options = {}) {
    auto raw = cliffless_context_defaults(CLIFFLESS_BACKEND_CPU);
    raw.threads = options.threads;
    return Context(raw);
  }

  /// Works on device memory, and queues the work on `stream`. Throws if the GPU is absent.
  static Context cuda(Stream stream = nullptr, const CudaOptions& options = {}) {
    auto raw = cliffless_context_defaults(CLIFFLESS_BACKEND_CUDA);
    raw.stream = stream;
    raw.device = options.device;
    raw.workspace = options.workspace;
    raw.workspace_bytes = options.workspace_bytes;
    raw.allocator = options.allocator;
    raw.without_cublas = options.without_cublas ? 1 : 0;
    return Context(raw);
  }

  /// cuda() where there is a GPU, else cpu(). is_cuda() tells where the data must be.
  static Context automatic() {
    return Context(cliffless_context_defaults(CLIFFLESS_BACKEND_AUTOMATIC));
  }

  [[nodiscard]] bool is_cuda() const { return options().backend == CLIFFLESS_BACKEND_CUDA; }
  [[nodiscard]] int device() const { return options().device; }  ///< -1 on the CPU
  [[nodiscard]] Stream stream() const { return options().stream; }
  [[nodiscard]] int threads() const { return static_cast<int>(options().threads); }  ///< 0 on a GPU
  [[nodiscard]] const cliffless_context* raw() const { return raw_.get(); }

 private:
  explicit Context(const cliffless_context_options& options) {
    cliffless_context* created = nullptr;
    detail::throw_if_failed(cliffless_context_create(&options, &created));
    raw_.reset(created, cliffless_context_destroy);
  }

  [[nodiscard]] cliffless_context_options options() const {
    auto options = cliffless_context_defaults(CLIFFLESS_BACKEND_AUTOMATIC);
    detail::throw_if_failed(cliffless_context_get(raw(), &options));
    return options;
  }

  std::shared_ptr<cliffless_context> raw_;
};

/// 0 without a driver, or in a build without CUDA.
inline int cuda_device_count() { return cliffless_cuda_device_count(); }

}  // namespace cliffless
