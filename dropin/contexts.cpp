#include "contexts.hpp"

#include <cublas_v2.h>

#include <array>
#include <atomic>

#include "libraries.hpp"
#include "loader.hpp"

namespace cliffless::dropin {
namespace {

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

/// If so, the library finds the program's own copy when it asks for cuBLAS. Asking takes the
/// loader's lock, so it is done once.
bool has_our_release_of_cublas() {
  static const bool is_loaded =
      Object{"libcublas.so." + std::to_string(CUBLAS_VER_MAJOR), {}}.open() != nullptr;
  return is_loaded;
}

}  // namespace

std::optional<Outcome> Contexts::move_to(CUstream stream) {
  const Libraries& library = libraries();
  if (!library.failure.empty()) return Outcome{Reason::no_library, library.failure.c_str()};
  unsigned long long id = 0;
  if (library.get_context_id(nullptr, &id) != CUDA_SUCCESS) return Outcome{Reason::context};
  if (without_cublas_ && id == context_id_ && stream == stream_) return std::nullopt;
  if (id == unusable_id_) return Outcome{Reason::no_library, failure_.c_str()};
  if (!is_first_on_its_device(id)) return Outcome{Reason::context};

  context_id_ = id;
  stream_ = stream;
  with_cublas_.reset();
  without_cublas_ = create(false);
  if (without_cublas_) return std::nullopt;
  unusable_id_ = id;
  failure_ = library.last_error();
  return Outcome{Reason::no_library, failure_.c_str()};
}

const cliffless_context* Contexts::with_cublas() {
  if (!with_cublas_ && has_our_release_of_cublas()) with_cublas_ = create(true);
  return with_cublas_.get();
}

Contexts::Owned Contexts::create(bool may_use_cublas) const {
  cliffless_context_options options = cliffless_context_defaults(CLIFFLESS_BACKEND_CUDA);
  options.stream = stream_;
  options.without_cublas = may_use_cublas ? 0 : 1;
  cliffless_context* context = nullptr;
  return Owned(libraries().create_context(&options, &context) == CLIFFLESS_OK ? context : nullptr);
}

void Contexts::Destroy::operator()(cliffless_context* context) const {
  libraries().destroy_context(context);
}

}  // namespace cliffless::dropin
