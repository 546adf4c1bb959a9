#include "api/dispatch.hpp"
#include "api/modular_problem.hpp"

namespace cliffless::api {
namespace {

auto powmod_reader(const cliffless_integers* base, const cliffless_integers* exponent,
                   const cliffless_integers* modulus, const cliffless_integers* result,
                   const cliffless_powmod_options* options) {
  return [=] {
    return make_powmod_problem(required(base, "base"), required(exponent, "exponent"),
                               required(modulus, "modulus"), required(result, "result"),
                               read_sized(options, cliffless_powmod_defaults(), "options"));
  };
}

auto binary_reader(ModularOperation operation, const cliffless_integers* a,
                   const cliffless_integers* b, const cliffless_integers* modulus,
                   const cliffless_integers* result, const cliffless_mulmod_options* options) {
  return [=] {
    return make_binary_problem(operation, required(a, "a"), required(b, "b"),
                               required(modulus, "modulus"), required(result, "result"),
                               read_sized(options, cliffless_mulmod_defaults(), "options"));
  };
}

auto invmod_reader(const cliffless_integers* value, const cliffless_integers* modulus,
                   const cliffless_integers* result, const cliffless_invmod_options* options) {
  return [=] {
    return make_invmod_problem(required(value, "value"), required(modulus, "modulus"),
                               required(result, "result"),
                               read_sized(options, cliffless_invmod_defaults(), "options"));
  };
}

auto prodmod_reader(const cliffless_integers* values, const cliffless_integers* modulus,
                    const cliffless_integers* result, const cliffless_prodmod_options* options) {
  return [=] {
    return make_prodmod_problem(required(values, "values"), required(modulus, "modulus"),
                                required(result, "result"),
                                read_sized(options, cliffless_prodmod_defaults(), "options"));
  };
}

auto prime_reader(const cliffless_integers* candidate, const cliffless_integers* result) {
  return [=] {
    return make_prime_problem(required(candidate, "candidate"), required(result, "result"));
  };
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless::api;
using cliffless::ModularOperation;

cliffless_status cliffless_powmod(const cliffless_context* context, const cliffless_integers* base,
                                  const cliffless_integers* exponent,
                                  const cliffless_integers* modulus,
                                  const cliffless_integers* result,
                                  const cliffless_powmod_options* options) {
  return run("powmod", context, powmod_reader(base, exponent, modulus, result, options));
}

cliffless_status cliffless_plan_powmod(const cliffless_context* context,
                                       const cliffless_integers* base,
                                       const cliffless_integers* exponent,
                                       const cliffless_integers* modulus,
                                       const cliffless_integers* result,
                                       const cliffless_powmod_options* options,
                                       cliffless_plan* plan) {
  return write_plan(plan, context, powmod_reader(base, exponent, modulus, result, options));
}

cliffless_status cliffless_mulmod(const cliffless_context* context, const cliffless_integers* a,
                                  const cliffless_integers* b, const cliffless_integers* modulus,
                                  const cliffless_integers* result,
                                  const cliffless_mulmod_options* options) {
  return run("mulmod", context,
             binary_reader(ModularOperation::mulmod, a, b, modulus, result, options));
}

cliffless_status cliffless_addmod(const cliffless_context* context, const cliffless_integers* a,
                                  const cliffless_integers* b, const cliffless_integers* modulus,
                                  const cliffless_integers* result,
                                  const cliffless_mulmod_options* options) {
  return run("addmod", context,
             binary_reader(ModularOperation::addmod, a, b, modulus, result, options));
}

cliffless_status cliffless_plan_mulmod(const cliffless_context* context,
                                       const cliffless_integers* a, const cliffless_integers* b,
                                       const cliffless_integers* modulus,
                                       const cliffless_integers* result,
                                       const cliffless_mulmod_options* options,
                                       cliffless_plan* plan) {
  return write_plan(plan, context,
                    binary_reader(ModularOperation::mulmod, a, b, modulus, result, options));
}

cliffless_status cliffless_plan_addmod(const cliffless_context* context,
                                       const cliffless_integers* a, const cliffless_integers* b,
                                       const cliffless_integers* modulus,
                                       const cliffless_integers* result,
                                       const cliffless_mulmod_options* options,
                                       cliffless_plan* plan) {
  return write_plan(plan, context,
                    binary_reader(ModularOperation::addmod, a, b, modulus, result, options));
}

cliffless_status cliffless_invmod(const cliffless_context* context, const cliffless_integers* value,
                                  const cliffless_integers* modulus,
                                  const cliffless_integers* result,
                                  const cliffless_invmod_options* options) {
  return run("invmod", context, invmod_reader(value, modulus, result, options));
}

cliffless_status cliffless_plan_invmod(const cliffless_context* context,
                                       const cliffless_integers* value,
                                       const cliffless_integers* modulus,
                                       const cliffless_integers* result,
                                       const cliffless_invmod_options* options,
                                       cliffless_plan* plan) {
  return write_plan(plan, context, invmod_reader(value, modulus, result, options));
}

cliffless_status cliffless_prodmod(const cliffless_context* context,
                                   const cliffless_integers* values,
                                   const cliffless_integers* modulus,
                                   const cliffless_integers* result,
                                   const cliffless_prodmod_options* options) {
  return run("prodmod", context, prodmod_reader(values, modulus, result, options));
}

cliffless_status cliffless_plan_prodmod(const cliffless_context* context,
                                        const cliffless_integers* values,
                                        const cliffless_integers* modulus,
                                        const cliffless_integers* result,
                                        const cliffless_prodmod_options* options,
                                        cliffless_plan* plan) {
  return write_plan(plan, context, prodmod_reader(values, modulus, result, options));
}

cliffless_status cliffless_is_probable_prime(const cliffless_context* context,
                                             const cliffless_integers* candidate,
                                             const cliffless_integers* result) {
  return run("is_probable_prime", context, prime_reader(candidate, result));
}

cliffless_status cliffless_plan_is_probable_prime(const cliffless_context* context,
                                                  const cliffless_integers* candidate,
                                                  const cliffless_integers* result,
                                                  cliffless_plan* plan) {
  return write_plan(plan, context, prime_reader(candidate, result));
}
