#include "plan/backend.hpp"

#include <omp.h>

#include "support/fail.hpp"

namespace cliffless::cpu {

std::unique_ptr<Backend> make_backend(cliffless_context_options& /*options*/) {
  fail(Status::internal_error, "to be written");
}

}  // namespace cliffless::cpu
