#include "support/modular_case.hpp"

#include <algorithm>
#include <sstream>

#include "support/primes.hpp"

namespace cliffless::test {
namespace {

int own_limbs(const ModularCase& x, Argument argument) {
  int limbs = std::max(x.layouts[argument].least_limbs, argument == modulus_argument ? 1 : 0);
  if (argument == result_argument)
    return std::max(
        limbs, x.operation == Operation::is_probable_prime ? 1 : own_limbs(x, modulus_argument));
  const bool is_signed = argument == b_argument && x.operation == Operation::signed_powmod;
  for (std::int64_t index = 0; index < std::ssize(x.pool); ++index)
    limbs = std::max(limbs, limbs_in(x.input(argument, index), is_signed));
  return limbs;
}

}  // namespace

const Number& ModularCase::input(Argument argument, std::int64_t index) const {
  return pool[layouts[argument].sharing == Sharing::none ? index % pool.size() : 0][argument];
}

int ModularCase::limbs(Argument argument) const {
  if (!in_place || (argument != *in_place && argument != result_argument))
    return own_limbs(*this, argument);
  return std::max(own_limbs(*this, *in_place), own_limbs(*this, result_argument));
}

std::string ModularCase::describe() const {
  constexpr std::array operations = {"powmod",        "secret powmod", "mulmod",           "addmod",
                                     "signed powmod", "invmod",        "is_probable_prime"};
  constexpr std::array names = {"a", "b", "modulus", "result"};
  constexpr std::array sharings = {"", ", shared by count", ", shared by stride"};
  std::ostringstream text;
  text << operations[static_cast<int>(operation)] << " of " << items() << " items";
  for (const Argument argument : {a_argument, b_argument, modulus_argument, result_argument}) {
    const NumberLayout& layout = layouts[argument];
    text << "\n  " << names[argument] << ": " << limbs(argument) << " limbs, gap " << layout.gap
         << ", offset " << layout.offset << sharings[static_cast<int>(layout.sharing)]
         << (in_place == argument ? ", in place" : "");
  }
  return text.str();
}

bool ModularCase::lacks_inverse(std::int64_t index) const {
  return (operation == Operation::invmod || input(b_argument, index) < 0) &&
         gcd(input(a_argument, index), input(modulus_argument, index)) != 1;
}

void ModularCase::share(unsigned inputs, Sharing how) {
  for (const Argument input : all_inputs)
    layouts[input].sharing = (inputs >> input & 1) != 0 ? how : Sharing::none;
}

std::vector<Number> expected_results(const ModularCase& x) {
  std::vector<Number> results(std::min(std::ssize(x.pool), x.items()));
#pragma omp parallel for schedule(dynamic)
  for (std::int64_t index = 0; index < std::ssize(results); ++index) {
    const Number& a = x.input(a_argument, index);
    const Number& b = x.input(b_argument, index);
    const Number& modulus = x.input(modulus_argument, index);
    if (modulus == 0) continue;
    if (x.operation == Operation::mulmod) {
      results[index] = a * b % modulus;
    } else if (x.operation == Operation::addmod) {
      results[index] = (a + b) % modulus;
    } else if (x.operation == Operation::is_probable_prime) {
      results[index] = is_prime(modulus) ? 1 : 0;
    } else {
      results[index] =
          power_of(a, x.operation == Operation::invmod ? Number(-1) : b, modulus).value_or(0);
    }
  }
  return results;
}

ModularItem awkward_item(Random& random, Operation operation, const ItemSizes& sizes) {
  const Number modulus = awkward_modulus(random, sizes.modulus_bits, sizes.parity);
  const auto operand = [&] { return awkward_operand(random, modulus, 32 * limbs_in(modulus)); };
  if (operation == Operation::mulmod || operation == Operation::addmod)
    return {operand(), operand(), modulus};
  const std::int64_t most = sizes.exponent_bits;
  ModularItem item = {operand(),
                      awkward_number(random, random.chance(0.6) ? most : random.uniform(0, most)),
                      modulus};
  if (operation == Operation::signed_powmod && random.chance(0.5)) item[b_argument] *= -1;
  return item;
}

ModularCase awkward_case(Random& random, Operation operation, const ItemSizes& sizes, int pool) {
  ModularCase x{.operation = operation};
  for (int drawn = 0; drawn < pool; ++drawn)
    x.pool.push_back(awkward_item(random, operation, sizes));
  return x;
}

}  // namespace cliffless::test
