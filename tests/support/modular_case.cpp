#include "support/modular_case.hpp"

#include <algorithm>
#include <sstream>

namespace cliffless::test {
namespace {

int own_limbs(const ModularCase& x, Argument argument) {
  int limbs = std::max(x.layouts[argument].least_limbs, argument == modulus_argument ? 1 : 0);
  if (argument == result_argument) return std::max(limbs, own_limbs(x, modulus_argument));
  for (std::int64_t index = 0; index < std::ssize(x.pool); ++index)
    limbs = std::max(limbs, limbs_in(x.input(argument, index)));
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
  constexpr std::array operations = {"powmod", "secret powmod", "mulmod"};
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
    } else {
      mpz_powm(results[index].get_mpz_t(), a.get_mpz_t(), b.get_mpz_t(), modulus.get_mpz_t());
    }
  }
  return results;
}

ModularItem awkward_item(Random& random, Operation operation, const ItemSizes& sizes) {
  const Number modulus = awkward_modulus(random, sizes.modulus_bits, sizes.parity);
  const auto operand = [&] { return awkward_operand(random, modulus, 32 * limbs_in(modulus)); };
  if (operation == Operation::mulmod) return {operand(), operand(), modulus};
  const std::int64_t most = sizes.exponent_bits;
  return {operand(), awkward_number(random, random.chance(0.6) ? most : random.uniform(0, most)),
          modulus};
}

ModularCase awkward_case(Random& random, Operation operation, const ItemSizes& sizes, int pool) {
  ModularCase x{.operation = operation};
  for (int drawn = 0; drawn < pool; ++drawn)
    x.pool.push_back(awkward_item(random, operation, sizes));
  return x;
}

}  // namespace cliffless::test
