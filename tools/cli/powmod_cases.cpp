#include "cli/powmod_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "cliffless/powmod.hpp"

namespace cliffless::cli {
namespace {

using bench::PowmodCase;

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

std::vector<PowmodCase> powmod_cases(const CaseFlags& flags, const DeviceInfo& device,
                                     double bytes) {
  const auto shared = parse_words(flags.shared, {"modulus", "base", "exponent", "none"});
  const auto shares = [&](const char* name) { return std::ranges::count(shared, name) > 0; };
  std::vector<PowmodCase> cases = {{.shares_base = shares("base"),
                                    .shares_exponent = shares("exponent"),
                                    .shares_modulus = shares("modulus"),
                                    .secret = flags.secret,
                                    .even = flags.even}};
  const Given bits =
      flags.bits.texts.empty() ? Given{"--bits", {"512,1024..4096:1024"}} : flags.bits;
  vary(cases, &PowmodCase::bits, bits_in(bits, flags.even ? 2 : 1, max_modulus_limbs));
  for (PowmodCase& one : cases) one.exponent_bits = one.bits;
  vary(cases, &PowmodCase::exponent_bits, bits_in(flags.exponent_bits, 1, max_limbs));
  for (PowmodCase& one : cases) one.batch = usual_batch(one, device, bytes);
  vary(cases, &PowmodCase::batch, parse_integers(flags.batch, 1));
  return cases;
}

}  // namespace cliffless::cli
