// The kernels for any processor, in the compiler's own 16-byte vectors: SSE2 or NEON.
#include <cstring>
#include <type_traits>

#include "cpu/kernels/table.hpp"

namespace cliffless::cpu {
namespace {

template <class RealType, class VectorType>
struct Portable {
  using Real = RealType;
  using Vector = VectorType;
  using Mask = int;
  static constexpr int lanes = sizeof(Vector) / sizeof(Real);
  static constexpr int registers = 16;

  static Mask first(int count) { return count; }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return x * y + z; }

  template <class T>
  static Vector load(const T* from, Mask count = lanes) {
    Vector values{};
    if (std::is_same_v<T, Real> && count == lanes) {
      std::memcpy(&values, from, sizeof values);
    } else {
      for (int i = 0; i < lanes; ++i) values[i] = i < count ? static_cast<Real>(from[i]) : 0;
    }
    return values;
  }

  template <class T>
  static void store(T* to, Vector values, Mask count = lanes) {
    if (std::is_same_v<T, Real> && count == lanes) {
      std::memcpy(to, &values, sizeof values);
    } else {
      for (int i = 0; i < lanes && i < count; ++i) to[i] = static_cast<T>(values[i]);
    }
  }
};

using FourFloats [[gnu::vector_size(16)]] = float;
using TwoDoubles [[gnu::vector_size(16)]] = double;

}  // namespace

constinit const InstructionSet generic =
    make_instruction_set<Portable<float, FourFloats>, Portable<double, TwoDoubles>>("generic");

}  // namespace cliffless::cpu
