#pragma once

#include <optional>

#include "cliffless/cliffless.h"
#include "modular/problem.hpp"

namespace cliffless::api {

// These validate the arguments and normalise them. Empty if there is nothing to do.

std::optional<ModularProblem> make_powmod_problem(const cliffless_integers& base,
                                                  const cliffless_integers& exponent,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_powmod_options& options);

/// mulmod or addmod.
std::optional<ModularProblem> make_binary_problem(ModularOperation operation,
                                                  const cliffless_integers& a,
                                                  const cliffless_integers& b,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_mulmod_options& options);

std::optional<ModularProblem> make_invmod_problem(const cliffless_integers& value,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_invmod_options& options);

std::optional<ModularProblem> make_prodmod_problem(const cliffless_integers& values,
                                                   const cliffless_integers& modulus,
                                                   const cliffless_integers& result,
                                                   const cliffless_prodmod_options& options);

std::optional<ModularProblem> make_prime_problem(const cliffless_integers& candidate,
                                                 const cliffless_integers& result);

}  // namespace cliffless::api
