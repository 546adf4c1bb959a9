#include "bench/powmod_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace cliffless::bench {

std::string PowmodCase::shared() const {
  std::vector<const char*> names;
  if (shares_modulus) names.push_back("modulus");
  if (shares_base) names.push_back("base");
  if (shares_exponent) names.push_back("exponent");
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ","));
}

std::string PowmodCase::label() const {
  std::string text = fmt::format("{}-bit powmod batch {}", bits, batch);
  if (exponent_bits != bits) text += fmt::format(" {}-bit exponent", exponent_bits);
  if (shares_base || shares_exponent || shares_modulus) text += " shared " + shared();
  return text + (secret ? " secret" : "") + (even ? " even" : "");
}

double PowmodCase::bytes() const {
  const auto count = [this](bool is_shared) { return is_shared ? 1 : static_cast<double>(batch); };
  return 4 * (limbs() * (count(shares_base) + count(shares_modulus) + count(false)) +
              exponent_limbs() * count(shares_exponent));
}

double PowmodCase::multiply_adds() const {
  double products = HUGE_VAL;
  for (int window = 1; window <= 10; ++window) {
    const double table = (1 << window) - 2;
    products = std::min(products, table + exponent_bits * (1 + 1.0 / window));
  }
  return products * (2 * limbs() * limbs() + limbs()) * batch;
}

double PowmodCase::floor_seconds(const Ceilings& ceilings) const {
  // A multiply-add to 64 bits takes as long as four f32 FMAs, of two operations each.
  return cliffless::floor_seconds(ceilings, Type::f32, bytes(), 8 * multiply_adds());
}

std::int64_t usual_batch(PowmodCase x, const DeviceInfo& device, double bytes) {
  const bool is_gpu = device.architecture > 0;
  // What a multiprocessor gets through in 0.3 s, and a core in 0.05 s.
  const double multiply_adds = is_gpu ? 1.5e10 : 4e8;
  x.batch = 1;
  const double timely =
      std::clamp(multiply_adds / x.multiply_adds(), is_gpu ? 16.0 : 1.0, is_gpu ? 16384.0 : 1024.0);
  const double fitting = bytes / x.bytes();
  if (fitting < device.processors) return std::max<std::int64_t>(1, std::llround(fitting));
  // A power of two for each processor is the likeliest to end with a whole wave.
  const auto each = static_cast<std::uint64_t>(std::min(timely, fitting / device.processors));
  return static_cast<std::int64_t>(std::bit_floor(each)) * device.processors;
}

}  // namespace cliffless::bench
