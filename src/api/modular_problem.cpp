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

/// `may_be_replaced` lets the result be the very same view.
ModularInput read_input(const Argument& input, const Argument& result, const std::int64_t* status,
                        bool may_be_replaced) {
  ModularInput operand{.limbs = static_cast<int>(input.limbs), .name = input.name};
  if (result.count == 0 || input.count == 0 || input.limbs == 0) return operand;
  check_memory(input, status);
  if (!may_be_replaced || !is_in_place(input, result))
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

bool is_set(std::int64_t flag, const char* name) {
  if (flag != 0 && flag != 1) refuse("options.{} is {}, which is neither 0 nor 1", name, flag);
  return flag == 1;
}

void check_aligned(const std::int64_t* pointer, const char* name) {
  if (reinterpret_cast<std::uintptr_t>(pointer) % sizeof *pointer != 0)
    refuse("options.{} is {}, which is not aligned to 8 bytes", name, fmt::ptr(pointer));
}

/// For an operation with fewer inputs.
constexpr Argument absent = {{nullptr, 1, 0, 0}, ""};

ModularTerms terms_of(const Argument& values, const Argument& exponents, const Argument& result,
                      const ModularProblem& problem) {
  ModularTerms terms = problem.terms;
  modular::Segments& segments = terms.segments;
  const bool has_fewer_values = values.count == 1 || values.count < exponents.count;
  const bool counts_exponents = exponents.count != 1 && has_fewer_values;
  const Argument& longer = counts_exponents ? exponents : values;
  const Argument& shorter = counts_exponents ? values : exponents;
  segments = {result.count, longer.count, result.count > 0 ? segments.offsets : nullptr};
  if (longer.count > max_elements) refuse("{}.count is {}, past 2^56", longer.name, longer.count);
  if (result.count == 0) return terms;

  terms.longest = longer.count;
  if (segments.offsets != nullptr) {
    check_aligned(segments.offsets, "offsets");
    const Argument offsets{{segments.offsets, result.count + 1, 2, 2}, "options.offsets"};
    check_status_apart(problem.status, offsets);
    check_surely_apart(as_matrix(offsets), offsets.name, as_matrix(result), result.name);
  } else if (longer.count % result.count == 0) {
    terms.longest /= result.count;
  } else {
    refuse("{}.count is {}, which is no multiple of result.count, {}: give options.offsets",
           longer.name, longer.count, result.count);
  }
  if (is_shared(shorter) || shorter.count == longer.count) return terms;
  if (segments.offsets != nullptr || shorter.count != terms.longest)
    refuse("{}.count is {}, but {}.count is {}", shorter.name, shorter.count, longer.name,
           longer.count);
  (counts_exponents ? terms.repeats_a : terms.repeats_b) = true;
  return terms;
}

/// Adds the operands to `problem`, which has the operation and its options.
std::optional<ModularProblem> completed(ModularProblem problem, const Argument& a,
                                        const Argument& b, const Argument& modulus,
                                        const Argument& result) {
  check_sizes(a, 0, CLIFFLESS_MAX_LIMBS);
  check_sizes(b, 0, CLIFFLESS_MAX_LIMBS);
  check_sizes(modulus, 1, CLIFFLESS_MAX_MODULUS_LIMBS);
  check_sizes(result, 1, CLIFFLESS_MAX_LIMBS);
  if (result.limbs < modulus.limbs && problem.operation != ModularOperation::is_probable_prime)
    refuse("result.limbs is {}, but modulus.limbs is {}", result.limbs, modulus.limbs);
  check_aligned(problem.status, "status");

  problem.count = result.count;
  problem.result = output_of(result, problem.status);
  const bool is_by_item = problem.operation != ModularOperation::prodmod;
  if (is_by_item) {
    check_counts(a, result);
    check_counts(b, result);
  } else {
    problem.terms = terms_of(a, b, result, problem);
  }
  check_counts(modulus, result);
  problem.a = read_input(a, result, problem.status, is_by_item);
  problem.b = read_input(b, result, problem.status, is_by_item);
  problem.modulus = read_input(modulus, result, problem.status, is_by_item);
  if (problem.count == 0 && problem.status == nullptr) return std::nullopt;
  return problem;
}

}  // namespace

std::optional<ModularProblem> make_powmod_problem(const cliffless_integers& base,
                                                  const cliffless_integers& exponent,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_powmod_options& options) {
  return completed({.operation = ModularOperation::powmod,
                    .secret_exponent = is_set(options.secret_exponent, "secret_exponent"),
                    .signed_exponent = is_set(options.signed_exponent, "signed_exponent"),
                    .status = options.status},
                   {base, "base"}, {exponent, "exponent"}, {modulus, "modulus"},
                   {result, "result"});
}

std::optional<ModularProblem> make_binary_problem(ModularOperation operation,
                                                  const cliffless_integers& a,
                                                  const cliffless_integers& b,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_mulmod_options& options) {
  return completed({.operation = operation, .status = options.status}, {a, "a"}, {b, "b"},
                   {modulus, "modulus"}, {result, "result"});
}

std::optional<ModularProblem> make_invmod_problem(const cliffless_integers& value,
                                                  const cliffless_integers& modulus,
                                                  const cliffless_integers& result,
                                                  const cliffless_invmod_options& options) {
  return completed({.operation = ModularOperation::invmod, .status = options.status},
                   {value, "value"}, absent, {modulus, "modulus"}, {result, "result"});
}

std::optional<ModularProblem> make_prodmod_problem(const cliffless_integers& values,
                                                   const cliffless_integers& modulus,
                                                   const cliffless_integers& result,
                                                   const cliffless_prodmod_options& options) {
  const bool has_exponents = options.exponents != nullptr;
  return completed(
      {.operation = ModularOperation::prodmod,
       .signed_exponent = is_set(options.signed_exponent, "signed_exponent") && has_exponents,
       .status = options.status,
       .terms = {.segments = {.offsets = options.offsets}, .has_exponents = has_exponents}},
      {values, "values"}, has_exponents ? Argument{*options.exponents, "exponents"} : absent,
      {modulus, "modulus"}, {result, "result"});
}

std::optional<ModularProblem> make_prime_problem(const cliffless_integers& candidate,
                                                 const cliffless_integers& result) {
  return completed({.operation = ModularOperation::is_probable_prime}, absent, absent,
                   {candidate, "candidate"}, {result, "result"});
}

}  // namespace cliffless::api
