// What tells one kind of call from another, and why it went where it did.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace cliffless::dropin {

/// From getrf on they are solvers, whose m is the side and whose n counts the output's right-hand
/// sides.
enum class Operation : std::uint8_t {
  gemm,
  gemv,
  geam,
  getrf,
  getrs,
  getri,
  matinv,
  trsm,
  potrf,
  potrs,
  syev
};

/// Of a solver.
enum class Flag : std::uint8_t { upper, right_side, unit_diagonal, vectors, listed_pivots };

enum class Batch : std::uint8_t { single, strided, pointers };

/// Of alpha and beta.
enum class Scalars : std::uint8_t {
  unread,
  on_device,
  alpha_is_zero,
  beta_is_zero,
  beta_is_one,
  both_count
};

/// A call's arguments as cuBLAS names them, less the addresses. Arrays are for A, B and C, or for
/// A, x and y.
struct Shape {
  std::int64_t m = 0, n = 0, k = 0, count = 1;
  std::array<std::int64_t, 3> ld = {};  ///< or a vector's increment
  std::array<std::int64_t, 3> stride = {};
  std::uint8_t entry = 0;
  Operation operation = Operation::gemm;
  Batch batch = Batch::single;
  /// Of A and B, of C, and of alpha and beta: each a cliffless_type, or 0 for any other.
  std::uint8_t type = 0, result_type = 0, scalar_type = 0;
  /// N, T, C for complex types, or ? for a value that cuBLAS may not know.
  std::array<char, 2> ops = {'N', 'N'};
  Scalars scalars = Scalars::unread;
  /// Two bits for each operand and the bias: how often 16 bytes must be halved to divide its
  /// address.
  std::uint8_t misaligned = 0;
  bool allows_tf32 = false;
  bool may_split = false;
  bool has_bias = false;        ///< with an element for each row of C
  std::uint8_t activation = 0;  ///< a cliffless_activation
  std::uint8_t flags = 0;
  std::uint8_t unused = 0;  ///< in place of padding, since the bytes are hashed

  void set(Flag flag) { flags |= 1 << static_cast<int>(flag); }
  [[nodiscard]] bool has(Flag flag) const { return (flags >> static_cast<int>(flag) & 1) != 0; }

  [[nodiscard]] bool is_product() const { return operation < Operation::geam; }
  [[nodiscard]] bool is_solver() const { return operation > Operation::geam; }

  [[nodiscard]] bool has_right_hand_sides() const {
    return operation == Operation::getrs || operation == Operation::trsm ||
           operation == Operation::potrs;
  }

  [[nodiscard]] bool is_transposed(int operand) const { return operand < 2 && ops[operand] != 'N'; }

  [[nodiscard]] bool adds_to_c() const {
    return scalars == Scalars::beta_is_one || scalars == Scalars::both_count;
  }

  /// An offset from a multiple of 16 bytes that is as well aligned as the operand.
  [[nodiscard]] int misalignment_of(int operand) const {
    return (16 >> (misaligned >> 2 * operand & 3)) % 16;
  }

  bool operator==(const Shape&) const = default;
};

struct ShapeHash {
  std::size_t operator()(const Shape& shape) const noexcept {
    std::uint64_t hash = 0;
    for (const auto word : std::bit_cast<std::array<std::uint64_t, sizeof(Shape) / 8>>(shape))
      hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15U, 29);
    return hash;
  }
};

/// All but the first send a call to cuBLAS.
enum class Reason : std::uint8_t {
  served,
  no_win,
  type,
  mode,
  invalid,
  empty,
  layout,
  attribute,
  addend,
  context,
  sm_count,
  graph_memory,
  no_library,
  refused,
  watched,
};

/// The planner's, for the device time of one call. Each is 0 where there is none.
struct Estimate {
  double seconds = 0;
  double cublas_seconds = 0;
};

struct Outcome {
  Reason reason;
  const char* detail = "";
  Estimate estimate = {};
};

constexpr const char* explanation_of(Reason reason) {
  switch (reason) {
    case Reason::served: return "expected to win with the kernel";
    case Reason::no_win: return "no gain is expected";
    case Reason::type: return "the types, or their mix, are none of ours";
    case Reason::mode: return "a math mode, compute type or algorithm that we do not match";
    case Reason::invalid: return "an argument looks invalid";
    case Reason::empty: return "there is nothing to multiply or move";
    case Reason::layout: return "a layout that we leave alone";
    case Reason::attribute: return "an epilogue or attribute that we do not implement";
    case Reason::addend: return "it adds a C that is not D";
    case Reason::context: return "the thread has no CUDA context";
    case Reason::sm_count: return "the handle is to use only some of the multiprocessors";
    case Reason::graph_memory: return "there is no scratch memory for the graph to own";
    case Reason::no_library: return "our library could not start";
    case Reason::refused: return "our library refused";
    case Reason::watched: return "the program is only being watched";
  }
  return "unknown";
}

}  // namespace cliffless::dropin
