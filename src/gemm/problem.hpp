// A product in the one form that planners and back ends see; api/gemm_problem.cpp makes it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "cliffless/gemm.hpp"
#include "core/type_traits.hpp"
#include "support/arithmetic.hpp"

namespace cliffless {

inline constexpr int max_batch_dims = CLIFFLESS_MAX_BATCH_DIMS;

/// Dimensions of count 1 are dropped, and the rest merged where all operands allow. Dimension 0 is
/// the one along which c's matrices lie closest. Unused dimensions have count 1 and stride 0.
struct Batch {
  int dims = 0;
  std::int64_t total = 1;
  std::int64_t count[max_batch_dims] = {1, 1, 1, 1};
};

/// Strides count elements, except that an indirect operand's batch strides count pointers. The
/// stride along a side of length 1 means nothing, and is 0.
struct Operand {
  const void* data = nullptr;
  bool indirect = false;
  bool conjugated = false;  ///< only of a complex type
  int alignment =
      0;  ///< bytes that `data`, or if indirect each pointer in it, is aligned to: 2..16
  std::int64_t row_stride = 0;
  std::int64_t col_stride = 0;
  std::int64_t batch_stride[max_batch_dims] = {};
  const char* name = "";  ///< the argument's, for errors
};

inline bool lies_by_rows(const Operand& operand) {
  return std::abs(operand.col_stride) < std::abs(operand.row_stride);
}

/// alpha or beta: `value`, unless `pointer` is set. It points to a number of the accumulator's
/// type, or to an f16.
struct Coefficient {
  double value = 0;
  const void* pointer = nullptr;
  double imaginary = 0;
  bool points_to_f16 = false;

  [[nodiscard]] constexpr bool is(double constant) const {
    return pointer == nullptr && value == constant && imaginary == 0;
  }

  template <class Accumulator>
  [[nodiscard]] CLIFFLESS_HOST_DEVICE Accumulator read() const {
    if (pointer != nullptr) {
      if constexpr (std::is_same_v<Accumulator, float>) {
        if (points_to_f16) return static_cast<float>(*static_cast<const Half*>(pointer));
      }
      return *static_cast<const Accumulator*>(pointer);
    }
    if constexpr (ComplexNumber<Accumulator>) {
      using Real = typename Accumulator::value_type;
      return {static_cast<Real>(value), static_cast<Real>(imaginary)};
    } else {
      return static_cast<Accumulator>(value);
    }
  }
};

/// c (m×n) = activation(alpha · a (m×k) · b (k×n) + beta · c + bias), where m, n and batch.total
/// are at least 1. If k or a host alpha was 0, both are 0, and a and b are null. Where both m and n
/// exceed 1, c's columns are the denser direction.
struct GemmProblem {
  Type type = Type::f32;
  bool may_split = false;    ///< see Precision::split
  bool allows_tf32 = false;  ///< to the cuBLAS call that ours is compared with
  bool has_wide_c = false;   ///< c and the bias are f32, though a and b are 16-bit floats
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Batch batch;
  Operand a, b, c;
  Coefficient alpha, beta;
  /// If it has data, it has c's shape, with a stride of 0 along at least one side and the batch.
  Operand bias = {};
  Activation activation = Activation::none;

  [[nodiscard]] Type c_type() const { return has_wide_c ? Type::f32 : type; }

  /// Of one of this problem's own operands.
  [[nodiscard]] Type type_of(const Operand& operand) const {
    return &operand == &a || &operand == &b ? type : c_type();
  }
  [[nodiscard]] int bytes_of(const Operand& operand) const { return size_of(type_of(operand)); }

  [[nodiscard]] bool has_bias_or_activation() const {
    return bias.data != nullptr || activation != Activation::none;
  }
};

/// Such a product is promised to need no scratch memory, and never goes to cuBLAS.
inline bool is_small_product(const GemmProblem& problem) {
  return std::max({problem.m, problem.n, problem.k}) <= 64;
}

/// Everything that a plan depends on.
using ProblemKey = std::array<std::int64_t, 32>;
ProblemKey key_of(const GemmProblem& problem);

/// The batch strides that lead to matrix `index`, counted with dimension 0 fastest.
CLIFFLESS_HOST_DEVICE inline std::int64_t batch_offset(const Operand& operand, const Batch& batch,
                                                       std::int64_t index) {
  if (batch.dims <= 1) return index * operand.batch_stride[0];
  std::int64_t offset = 0;
  for (int d = 0; d < batch.dims; ++d) {
    const std::int64_t outer = index / batch.count[d];
    offset += (index - outer * batch.count[d]) * operand.batch_stride[d];
    index = outer;
  }
  return offset;
}

/// The first element of that matrix.
CLIFFLESS_HOST_DEVICE inline char* matrix_address(const Operand& operand, const Batch& batch,
                                                  std::int64_t index, int element_bytes) {
  const std::int64_t offset = batch_offset(operand, batch, index);
  if (operand.indirect) return static_cast<char* const*>(operand.data)[offset];
  return static_cast<char*>(const_cast<void*>(operand.data)) + offset * element_bytes;
}

/// Offsets, in elements, of the lowest and the highest element that a layout reaches.
struct Reach {
  std::int64_t lowest = 0;
  std::int64_t highest = 0;

  void extend(std::int64_t count, std::int64_t stride) {
    (stride < 0 ? lowest : highest) += (count - 1) * stride;
  }
};

/// Of one matrix if the operand is indirect, else of the whole batch.
Reach reach_of(const Operand& operand, std::int64_t rows, std::int64_t cols, const Batch& batch);

/// A batch may repeat an operand along some of its dimensions.
std::int64_t distinct_matrices(const Operand& operand, const Batch& batch);

/// The scratch memory for one split of k (gemm/split_k/launch.hpp).
std::size_t partial_sum_bytes(const GemmProblem& problem);

/// The same work seen as cᵀ = bᵀ·aᵀ.
GemmProblem transposed(const GemmProblem& problem);

/// The same work, with c's columns as its denser direction.
GemmProblem oriented(const GemmProblem& problem);

/// Moves its start by that many elements, or in a pointer array by that many pointers.
void advance(Operand& operand, std::int64_t steps, Type type);

/// Two problems that make up this one: cut across the batch, or else across c's longer side. c has
/// more than one element, and if an operand is indirect, the batch more than one matrix.
std::array<GemmProblem, 2> bisect(const GemmProblem& problem);

/// A matrix as BLAS wants it told: column-major, perhaps transposed, with a leading dimension.
struct BlasLayout {
  bool valid =
      false;  ///< false without a unit stride, or with columns that overlap or go backwards
  bool transposed = false;
  std::int64_t ld = 0;
};

/// Prefers the layout that is not transposed, unless the operand is conjugated.
BlasLayout blas_layout(const Operand& operand, std::int64_t rows, std::int64_t cols);

/// Whether that is valid for a, b and c.
bool has_blas_layouts(const GemmProblem& problem);

/// "f32 m=3 n=3 k=3 batch=1000", for logs.
std::string describe(const GemmProblem& problem);

}  // namespace cliffless
