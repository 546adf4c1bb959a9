#include "support/gemm_case.hpp"

#include <array>
#include <iomanip>

namespace cliffless::test {
namespace {

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  const char* separator = "";
  const auto field = [&](const char* name, auto value, decltype(value) usual = {}) {
    if (value == usual) return;
    out << separator << '.' << name << " = " << value;
    separator = ", ";
  };
  out << '{';
  field("transposed", layout.transposed);
  field("step", layout.step, 1);
  field("padding", layout.padding);
  field("batch_padding", layout.batch_padding);
  field("misalignment", layout.misalignment);
  field("interleaved", layout.interleaved);
  field("batch_swapped", layout.batch_swapped);
  field("reversed", layout.reversed);
  field("repeated", layout.repeated);
  field("single", layout.single);
  field("indirect", layout.indirect);
  field("alignment", layout.alignment);
  return out << '}';
}

std::ostream& operator<<(std::ostream& out, const Coefficient& coefficient) {
  return out << '{' << coefficient.value << (coefficient.on_device ? ", true}" : "}");
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const GemmCase& gemm_case) {
  constexpr std::array values = {"exact", "real", "non_finite"};
  constexpr std::array edges = {"guard_bands", "ends_with_allocation", "starts_with_allocation"};
  out << std::boolalpha << std::setprecision(17) << "{.type = Type::" << name_of(gemm_case.type)
      << ", .m = " << gemm_case.m << ", .n = " << gemm_case.n << ", .k = " << gemm_case.k
      << ", .batch = {";
  for (std::size_t d = 0; d < gemm_case.batch.size(); ++d) {
    out << (d > 0 ? ", " : "") << gemm_case.batch[d];
  }
  return out << "},\n .a = " << gemm_case.a << ",\n .b = " << gemm_case.b
             << ",\n .c = " << gemm_case.c << ",\n .alpha = " << gemm_case.alpha
             << ", .beta = " << gemm_case.beta << ", .precision = Precision::"
             << (gemm_case.precision == Precision::split ? "split" : "plain")
             << ", .values = Values::" << values.at(static_cast<int>(gemm_case.values))
             << ", .edge = Edge::" << edges.at(static_cast<int>(gemm_case.edge))
             << ", .seed = " << gemm_case.seed << '}';
}

}  // namespace cliffless::test
