// Stands in for the CUDA back end in a build without it.
#include "core/backend.hpp"
#include "support/fail.hpp"

namespace cliffless {

int cuda::device_count() noexcept { return 0; }

std::unique_ptr<Backend> cuda::make_backend(cliffless_context_options& /*options*/) {
  fail(Status::no_device, "no CUDA device can be used: cliffless was built without CUDA");
}

}  // namespace cliffless
