// Instantiates every kernel for one instruction set.
#pragma once

#include <string_view>

#include "cliffless/types.hpp"
#include "cpu/kernels/convert.hpp"
#include "cpu/kernels/dot.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/outer.hpp"
#include "cpu/kernels/shuffle.hpp"
#include "cpu/kernels/transpose.hpp"

namespace cliffless::cpu {

template <class S>
void finish_writes(Drain& drain) {
  drain.advance_to<S>(drain.bytes);
}

template <class S, class Element>
consteval Kernels make_kernels() {
  using Real = S::Real;
  Kernels kernels{.lanes = S::lanes,
                  .outer = outer<S>,
                  .dot = dot<S>,
                  .transpose = transpose<S>,
                  .widen = convert<S, Element, Real>,
                  .narrow = convert<S, Real, Element>,
                  .copy = convert<S, Real, Real>};
  if constexpr (requires { typename S::Indices; }) kernels.shuffle = shuffle<S>;
  return kernels;
}

/// Runs while compiling: at start-up, the processor may not have the instructions.
template <class Floats, class Doubles>
consteval InstructionSet make_instruction_set(std::string_view name) {
  InstructionSet set{.name = name,
                     .f32 = make_kernels<Floats, float>(),
                     .f64 = make_kernels<Doubles, double>(),
                     .f16 = make_kernels<Floats, Half>(),
                     .bf16 = make_kernels<Floats, BFloat16>()};
  if constexpr (requires { Floats::fence(); }) {
    set.finish_writes = finish_writes<Floats>;
    set.fence_writes = Floats::fence;
  }
  return set;
}

}  // namespace cliffless::cpu
