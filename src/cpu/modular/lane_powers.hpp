// powmod of eight items at a time, on a processor with AVX-512 IFMA.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/kernels/ifma.hpp"
#include "cpu/modular/openssl.hpp"
#include "cpu/scratch.hpp"
#include "modular/problem.hpp"

namespace cliffless::cpu {

/// Items with the same number go together. It is 0 for a modulus that is even, or is 1.
int lane_limbs_for(const ModularProblem& problem, std::int64_t index);

/// Whether these items, which are at most eight, take less time in lanes than one by one.
bool gains_from_lanes(const ModularProblem& problem, std::span<const std::int64_t> items,
                      int limbs);

/// OpenSSL brings the bases into Montgomery's form.
void power_in_lanes(const ModularProblem& problem, std::span<const std::int64_t> items, int limbs,
                    OpensslArithmetic& openssl, Scratch& scratch);

}  // namespace cliffless::cpu
