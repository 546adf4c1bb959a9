#include "gemm/launch.hpp"

#include "gemm/packed/launch.hpp"
#include "support/fail.hpp"

namespace cliffless::cuda {
namespace {

plan::Formed formed_for(const plan::Route& route, const GemmProblem& problem, const char* scratch) {
  const auto formed = in_form(route.form, problem, scratch);
  if (!formed) fail(Status::internal_error, "a plan does not suit {}", describe(problem));
  return *formed;
}

}  // namespace

std::size_t scratch_bytes(const GemmProblem& problem, const plan::Route& route,
                          const Queue& queue) {
  if (route.form == plan::Form::as_given) return route.launch->scratch_bytes(problem, queue);
  const plan::Formed formed = formed_for(route, problem, nullptr);
  return formed.scratch_bytes + route.launch->scratch_bytes(formed.problem, queue);
}

void launch(const GemmProblem& problem, const plan::Route& route, char* scratch,
            const Queue& queue) {
  if (route.form == plan::Form::as_given) return route.launch->run(problem, scratch, queue);
  const plan::Formed formed = formed_for(route, problem, scratch);
  if (formed.gather) launch_copies({&*formed.gather, 1}, queue.device, queue.stream);
  route.launch->run(formed.problem, scratch + formed.scratch_bytes, queue);
}

}  // namespace cliffless::cuda
