#include "api/modular_problem.hpp"

#include <cstdint>

#include "api/view_checks.hpp"
#include "support/fail.hpp"

namespace cliffless::api {
namespace {

struct Argument : cliffless_integers {
  const char* name;
};

void check_sizes(const Argument& x, int least_limbs, int most_limbs) {
  if (x.count < 0) refuse("{}.count is {}", x.name, x.count);
  if (x.limbs < least_limbs)
    refuse("{}.limbs is {}, but must be at least {}", x.name, x.limbs, least_limbs);
  if (x.limbs > most_limbs) {
    refuse("{}.limbs is {}, past the limit of {} 32-bit limbs ({} bits)", x.name, x.limbs,
           most_limbs, 32 * most_limbs);
  }
  if (x.count <= 1 || x.stride == 0) return;
  if (x.stride < x.limbs)
    refuse("{0}.stride is {1}, but {0}.limbs is {2}", x.name, x.stride, x.limbs);
  if (x.stride > max_elements / x.count) {
    refuse("{0}.count is {1} and {0}.stride is {2}, which reaches past 2^56 limbs", x.name, x.count,
           x.stride);
  }
}

bool is_shared(const Argument& x) { return x.count == 1 || (x.count > 1 && x.stride == 0); }

void check_counts(const Argument& input, const Argument& result) {
  if (is_shared(input) || input.count == result.count) return;
  refuse("{}.count is {}, but result.count is {}", input.name, input.count, result.count);
}

/// The limbs as a matrix with a column for each number, for the checks that all operations share.
cliffless_view as_matrix(const cliffless_integers& x) {
  const bool is_one = x.count == 1 || x.stride == 0;
  return cliffless_strided(CLIFFLESS_F32, x.data, x.limbs, is_one ? 1 : x.count, 1,
                           is_one ? 0 : x.stride);
}

bool is_in_place(const Argument& input, const Argument& result) {
  return input.data == result.data && input.limbs == result.limbs &&
         (result.count == 1 || (!is_shared(input) && input.stride == result.stride));
}

void check_status_apart(const std::int64_t* status, const Argument& x) {
  if (status == nullptr || are_surely_apart(as_matrix({status, 1, 2, 0}), as_matrix(x))) return;
  refuse("options.status is {}, which overlaps {}", fmt::ptr(status), x.name);
}

void check_memory(const Argument& x, const std::int64_t* status) {
  check_data(as_matrix(x), x.name);
  check_status_apart(status, x);
}

ModularInput input_of(const Argument& input, const Argument& result, const std::int64_t* status) {
  check_counts(input, result);
  ModularInput operand{.limbs = static_cast<int>(input.limbs), .name = input.name};
  if (result.count == 0 || input.limbs == 0) return operand;
  check_memory(input, status);
  if (!is_in_place(input, result))
    check_surely_apart(as_matrix(input), input.name, as_matrix(result), result.name);
  operand.data = static_cast<const std::uint32_t*>(input.data);
  operand.stride = is_shared(input) ? 0 : input.stride;
  return operand;
}

ModularOutput output_of(const Argument& result, const std::int64_t* status) {
  ModularOutput operand{.limbs = static_cast<int>(result.limbs), .name = result.name};
  if (result.count == 0) return operand;
  if (result.count > 1 && result.stride == 0)
    refuse("result.stride is 0, but result.limbs is {}", result.limbs);
  check_memory(result, status);
  operand.data = static_cast<std::uint32_t*>(const_cast<void*>(result.data));
  operand.stride = result.count == 1 ? result.limbs : result.stride;
  return operand;
}

/// Adds the operands to `problem`, which has the operation and its options.
std::optional<ModularProblem> completed(ModularProblem problem, const Argument& a,
                                        const Argument& b, const Argument& modulus,
                                        const Argument& result) {
  check_sizes(a, 0, CLIFFLESS_MAX_LIMBS);
  check_sizes(b, 0, CLIFFLESS_MAX_LIMBS);
  check_sizes(modulus, 1, CLIFFLESS_MAX_MODULUS_LIMBS);
  check_sizes(result, 1, CLIFFLESS_MAX_LIMBS);
  if (result.limbs < modulus.limbs)
    refuse("result.limbs is {}, but modulus.limbs is {}", result.limbs, modulus.limbs);
  if (reinterpret_cast<std::uintptr_t>(problem.status) % sizeof(std::int64_t) != 0)
    refuse("options.status is {}, which is not aligned to 8 bytes", fmt::ptr(problem.status));

  problem.count = result.count;
  problem.result = output_of(result, problem.status);
  problem.a = input_of(a, result, problem.status);
  problem.b = input_of(b, result, problem.status);
  problem.modulus = input_of(modulus, result, problem.status);
  if (problem.count == 0 && problem.status == nullptr) return std::nullopt;
  return problem;
}

}  // namespace

std::optional<ModularProblem> make_powmod_problem(const cliffless_integers& base,
                                                  const cliffless_integers& exponent,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_powmod_options& options) {
  if (options.secret_exponent != 0 && options.secret_exponent != 1)
    refuse("options.secret_exponent is {}, which is neither 0 nor 1", options.secret_exponent);
  return completed({.operation = ModularOperation::powmod,
                    .secret_exponent = options.secret_exponent == 1,
                    .status = options.status},
                   {base, "base"}, {exponent, "exponent"}, {modulus, "modulus"},
                   {result, "result"});
}

std::optional<ModularProblem> make_mulmod_problem(const cliffless_integers& a,
                                                  const cliffless_integers& b,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_mulmod_options& options) {
  return completed({.operation = ModularOperation::mulmod, .status = options.status}, {a, "a"},
                   {b, "b"}, {modulus, "modulus"}, {result, "result"});
}

}  // namespace cliffless::api
