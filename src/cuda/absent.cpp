// Stands in for the CUDA back end in a build without it.
#include "measure/probe.hpp"
#include "plan/backend.hpp"
#include "support/fail.hpp"

namespace cliffless {
namespace {

[[noreturn]] void fail_without_cuda() {
  fail(Status::no_device, "no CUDA device can be used: cliffless was built without CUDA");
}

}  // namespace

int cuda::device_count() noexcept { return 0; }

std::unique_ptr<Backend> cuda::make_backend(cliffless_context_options& /*options*/) {
  fail_without_cuda();
}

std::unique_ptr<measuring::Probe> measuring::make_cuda_probe(
    const cliffless_context_options& /*context*/) {
  fail_without_cuda();
}

}  // namespace cliffless
