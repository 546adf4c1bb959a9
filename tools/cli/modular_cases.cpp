#include "cli/modular_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "cliffless/powmod.hpp"

namespace cliffless::cli {
namespace {

using bench::ModularCase;
using bench::ModularOperation;

std::vector<std::int64_t> bits_in(const Given& given, std::int64_t least, int most_limbs) {
  const auto values = parse_integers(given, least);
  for (const std::int64_t bits : values) {
    if (bits <= 32 * most_limbs) continue;
    throw std::invalid_argument(
        fmt::format("{}: {} is past the limit of {} bits", given.flag, bits, 32 * most_limbs));
  }
  return values;
}

}  // namespace

std::vector<ModularCase> modular_cases(ModularOperation operation, const CaseFlags& flags,
                                       const DeviceInfo& device, double bytes) {
  const auto shared = parse_words(flags.shared, {"modulus", "base", "exponent", "none"});
  // The library counts the terms by an operand that is not shared.
  const bool has_own_exponents =
      !flags.exponent_bits.texts.empty() && std::ranges::count(shared, "exponent") == 0;
  if (operation == ModularOperation::prodmod && std::ranges::count(shared, "base") > 0 &&
      !has_own_exponents)
    throw std::invalid_argument(
        "--shared: a shared base needs --exponent-bits, and exponents that are not shared");
  const auto shares = [&](const char* name) { return std::ranges::count(shared, name) > 0; };
  std::vector<ModularCase> cases = {{.operation = operation,
                                     .terms = operation == ModularOperation::prodmod ? 1000 : 1,
                                     .shares_base = shares("base"),
                                     .shares_exponent = shares("exponent"),
                                     .shares_modulus = shares("modulus"),
                                     .secret = flags.secret,
                                     .even = flags.even}};
  const Given bits =
      flags.bits.texts.empty() ? Given{"--bits", {"512,1024..4096:1024"}} : flags.bits;
  vary(cases, &ModularCase::bits, bits_in(bits, flags.even ? 2 : 1, max_modulus_limbs));
  const bool has_second_input = operation <= ModularOperation::addmod;
  for (ModularCase& one : cases) one.exponent_bits = has_second_input ? one.bits : 0;
  vary(cases, &ModularCase::terms, parse_integers(flags.terms, 1));
  vary(cases, &ModularCase::exponent_bits, bits_in(flags.exponent_bits, 1, max_limbs));
  for (ModularCase& one : cases) one.batch = usual_batch(one, device, bytes);
  vary(cases, &ModularCase::batch, parse_integers(flags.batch, 1));
  return cases;
}

}  // namespace cliffless::cli
