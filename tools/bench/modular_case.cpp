#include "bench/modular_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace cliffless::bench {

std::optional<ModularOperation> modular_operation_called(std::string_view name) {
  const auto* found = std::ranges::find(modular_names, name);
  if (found == modular_names.end()) return std::nullopt;
  return static_cast<ModularOperation>(found - modular_names.begin());
}

std::int64_t ModularCase::bases() const {
  return operation == ModularOperation::is_probable_prime ? 0 : terms * (shares_base ? 1 : batch);
}

std::int64_t ModularCase::result_limbs() const {
  return operation == ModularOperation::is_probable_prime ? 1 : limbs();
}

bool ModularCase::has_exponents() const {
  return operation == ModularOperation::powmod ||
         (operation == ModularOperation::prodmod && exponent_bits > 0);
}

std::string ModularCase::shared() const {
  std::vector<const char*> names;
  if (shares_modulus) names.push_back("modulus");
  if (shares_base) names.push_back("base");
  if (shares_exponent) names.push_back("exponent");
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ","));
}

std::string ModularCase::label() const {
  std::string text = fmt::format("{}-bit {} batch {}", bits, name(), batch);
  if (operation == ModularOperation::prodmod) text += fmt::format(" of {} terms", terms);
  if (has_exponents() && exponent_bits != bits)
    text += fmt::format(" {}-bit exponent", exponent_bits);
  if (shares_base || shares_exponent || shares_modulus) text += " shared " + shared();
  return text + (secret ? " secret" : "") + (even ? " even" : "");
}

double ModularCase::bytes() const {
  const auto count = [this](bool is_shared) { return is_shared ? 1 : static_cast<double>(batch); };
  const double inputs =
      static_cast<double>(terms) *
      ((operation != ModularOperation::is_probable_prime ? limbs() * count(shares_base) : 0) +
       exponent_limbs() * count(shares_exponent));
  return 4 * (inputs + limbs() * count(shares_modulus) + result_limbs() * count(false));
}

double ModularCase::multiply_adds() const {
  double products = HUGE_VAL;
  for (int window = 1; window <= 10; ++window) {
    const double table = (1 << window) - 2, digits = 1.0 * exponent_bits / window;
    products = std::min(products,
                        exponent_bits + (terms == 1 ? table + digits : digits * (terms + table)));
  }
  if (!has_exponents())
    products = operation == ModularOperation::invmod ? 2 : static_cast<double>(terms);
  if (operation == ModularOperation::is_probable_prime) products = bits / 10.0;
  return products * (2 * limbs() * limbs() + limbs()) * batch;
}

double ModularCase::floor_seconds(const Ceilings& ceilings) const {
  // A multiply-add to 64 bits takes as long as four f32 FMAs, of two operations each.
  return cliffless::floor_seconds(ceilings, Type::f32, bytes(), 8 * multiply_adds());
}

std::int64_t usual_batch(ModularCase x, const DeviceInfo& device, double bytes) {
  const bool is_gpu = device.architecture > 0;
  // What a multiprocessor gets through in 0.3 s, and a core in 0.05 s.
  const double multiply_adds = is_gpu ? 1.5e10 : 4e8;
  x.batch = 1;
  const double timely = std::clamp(multiply_adds / x.multiply_adds(),
                                   is_gpu && x.terms == 1 ? 16.0 : 1.0, is_gpu ? 16384.0 : 1024.0);
  const double fitting = bytes / x.bytes();
  if (fitting < device.processors) return std::max<std::int64_t>(1, std::llround(fitting));
  // A power of two for each processor is the likeliest to end with a whole wave.
  const auto each = static_cast<std::uint64_t>(std::min(timely, fitting / device.processors));
  return static_cast<std::int64_t>(std::bit_floor(each)) * device.processors;
}

}  // namespace cliffless::bench
