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

std::optional<ModularProblem> make_mulmod_problem(const cliffless_integers& a,
                                                  const cliffless_integers& b,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_mulmod_options& options);

}  // namespace cliffless::api
