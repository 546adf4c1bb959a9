#include "modular/cuda/run.hpp"

#include "core/cuda/pointers.hpp"
#include "modular/cuda/copies.hpp"
#include "modular/cuda/from_host.hpp"
#include "modular/cuda/launch.hpp"

namespace cliffless::cuda {
namespace {

OnHost locate(const ModularProblem& problem, const PointerCheck& pointers) {
  OnHost on_host;
  on_host.result = pointers.is_in_host_memory(problem.result.data, problem.result.name, "data");
  for (std::size_t i = 0; i < modular_inputs.size(); ++i) {
    const ModularInput& input = problem.*modular_inputs[i];
    on_host.inputs[i] = pointers.is_in_host_memory(input.data, input.name, "data");
  }
  on_host.offsets =
      pointers.is_in_host_memory(problem.terms.segments.offsets, "options", "offsets");
  on_host.status = pointers.is_pageable(problem.status, "options", "status");
  return on_host;
}

void run_from_host(const ModularProblem& problem, const OnHost& on_host,
                   const ModularResources& resources) {
  wait_to_read_host_memory(resources.source.stream());
  if (on_host.inputs.back()) refuse_zero_modulus(problem);
  const auto stream =
      problem.operation == ModularOperation::prodmod ? stream_segments : stream_items;
  const std::int64_t status = problem.count == 0 ? -1 : stream(problem, on_host, resources);
  if (problem.status != nullptr) {
    copy_and_wait(problem.status, &status, 1, resources.source.stream());
  } else if (problem.inverts()) {
    refuse_missing_inverse(problem, status);
  }
}

void queue(const ModularProblem& problem, const ModularResources& resources) {
  const plan::ModularPlan plan =
      plan::plan_modular(problem, resources.card, resources.optional_bytes);
  const std::size_t bytes = plan.scratch_bytes();
  const Scratch scratch(resources.source, bytes,
                        bytes <= resources.source.limit(bytes)
                            ? Scratch::Workspace::serves
                            : Scratch::Workspace::is_passed_over);
  const ModularLauncher launcher(plan, resources.card, scratch.data());
  launcher.begin(problem, resources.source.stream());
  launcher.run(problem, resources.source.stream());
}

}  // namespace

void run_modular(const ModularProblem& problem, const Device& device, ScratchSource& source,
                 std::size_t optional_bytes) {
  const PointerCheck pointers{device, source.stream()};
  const OnHost on_host = locate(problem, pointers);
  if (on_host != OnHost())
    return run_from_host(problem, on_host, {device.card, source, optional_bytes});
  queue(problem, {device.card, source, source.limit(optional_bytes)});
}

}  // namespace cliffless::cuda
