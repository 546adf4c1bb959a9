// A batch of factorisations or solves in the one form that back ends see; api/linalg_problem.cpp
// makes it.
#pragma once

#include <cstdint>
#include <string>

#include "cliffless/linalg.hpp"
#include "gemm/problem.hpp"

namespace cliffless::linalg {

struct Triangle {
  bool is_upper = false;
  bool has_unit_diagonal = false;
  bool is_adjoint = false;  ///< it is the adjoint of a's other triangle
};

enum class Factoring : std::uint8_t { none, cholesky, lu, eigen };
enum class Swaps : std::uint8_t { none, before, after };
enum class Part : std::uint8_t { whole, lower, upper };

/// What an operation comes to. Every back end takes these steps.
struct Steps {
  Part read = Part::whole;  ///< of a
  Factoring factoring = Factoring::none;
  Swaps swaps = Swaps::none;  ///< of the right-hand sides' rows, by the pivots
  int substitutions = 0;
  Triangle triangles[2] = {};
  bool inverts = false;  ///< the right-hand sides are the identity's columns

  [[nodiscard]] constexpr bool solves() const { return substitutions > 0; }
  [[nodiscard]] constexpr bool divides_by_diagonal() const {
    return substitutions != 1 || !triangles[0].has_unit_diagonal;
  }
};

/// Views have taken up most options: a is on the left of every system and is not conjugated, and
/// only solve_triangular reads its upper triangle. An operand that is absent or empty has no data.
struct Problem {
  Operation operation = Operation::solve;
  Type type = Type::f32;
  std::int64_t side = 0;
  std::int64_t right_hand_sides = 0;
  Steps steps = {};
  bool like_lapack = false;
  Coefficient alpha = {.value = 1};
  bool conjugates_alpha = false;
  Batch batch = {};
  Operand a = {}, b = {};
  Operand pivots = {};
  Operand result = {};  ///< of a's type: factors, solutions, eigenvectors, a determinant or a sign
  Operand reals = {};   ///< eigenvalues, or a determinant's logarithm
  Operand info = {};

  [[nodiscard]] constexpr bool is_determinant() const {
    return operation == Operation::det || operation == Operation::slogdet;
  }

  /// Whether a matrix with this info gets NaN, which a caller without `info` cannot take for a
  /// result.
  [[nodiscard]] constexpr bool is_marked(int its_info) const {
    return its_info < 0 || (its_info > 0 && !like_lapack && operation != Operation::lu_factor);
  }

  /// Of a result of a's shape.
  [[nodiscard]] constexpr Part written() const {
    return like_lapack && operation == Operation::cholesky ? Part::lower : Part::whole;
  }
};

/// `triangle` is solve_triangular's, and `is_transposed` says that lu_solve's a is the transpose of
/// the factors.
Steps steps_of(Operation operation, Triangle triangle = {}, bool is_transposed = false);

std::string describe(const Problem& x);

}  // namespace cliffless::linalg
