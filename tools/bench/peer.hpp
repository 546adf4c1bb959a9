// The library that ours is timed beside.
#pragma once

#include <memory>
#include <string>

#include "bench/gemm_case.hpp"
#include "bench/linalg_case.hpp"
#include "bench/transpose_case.hpp"
#include "cliffless/context.hpp"

namespace cliffless::bench {

/// A case's operands as BLAS takes them: each the first matrix, or the array of pointers.
struct GemmOperands {
  const GemmCase& gemm;
  const GemmLayout& layout;
  void* a;
  void* b;
  void* c;
  void* bias;  ///< never an array of pointers, and unused if the case has none
};

struct TransposeOperands {
  const TransposeCase& transpose;
  char* in;
  char* out;
};

/// A case's operands as LAPACK takes them, which is in place: a factorisation replaces `work`,
/// which starts as a's copy, and a solution replaces `result`, which starts as b's.
struct LinalgOperands {
  struct Matrices {
    char* first;
    char** pointers;
    std::int64_t ld, step_bytes;

    [[nodiscard]] char* operator[](std::int64_t index) const { return first + index * step_bytes; }
  };

  const LinalgCase& linalg;
  Matrices a, b, work, result;
  std::int32_t* pivots;
  std::int32_t* info;
  char* reals;
};

class Peer {
 public:
  virtual ~Peer() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  // These throw Error if the peer cannot take the case.
  virtual void gemm(const GemmOperands& operands) = 0;
  virtual void transpose(const TransposeOperands& operands) = 0;
  virtual void solve(const LinalgOperands& operands) = 0;
};

std::unique_ptr<Peer> make_peer(const Context& context);
std::unique_ptr<Peer> make_openblas_peer(const Context& context);

}  // namespace cliffless::bench
