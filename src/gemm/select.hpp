// Chooses who serves a product on a GPU, for the library and the drop-in alike.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "gemm/estimator.hpp"
#include "support/memo.hpp"
#include "tuning/evidence.hpp"

namespace cliffless::plan {

/// From CLIFFLESS_KERNEL.
struct Forced {
  int algorithm = 0;
  bool takes_any = false;  ///< a configuration that the sizes pick at random, for tests
};

/// Throws for a name that is none of an algorithm.
std::optional<Forced> parse_forced(std::string_view text);

/// What a context offers besides its device.
struct Resources {
  std::size_t scratch_bytes;
  std::size_t large_scratch_bytes;  ///< for the plans whose need grows with the operands
  bool (*has_cublas)();             ///< asked only if the answer matters, since it loads cuBLAS
  std::optional<Forced> forced = std::nullopt;
};

struct Route {
  Form form = Form::as_given;
  std::shared_ptr<const Launch> launch;  ///< of the problem in that form
};

std::size_t most_scratch_bytes(const GemmProblem& problem, const Route& route);

struct Choice {
  Route route;
  Candidate candidate;
  double microseconds = 0;
  double cublas_microseconds = 0;  ///< of the same call there
  bool beats_cublas = false;       ///< a program can gain by it, and hardly lose
  bool looks_quicker = false;      ///< if perhaps not by the margin
  const char* grounds = "";

  [[nodiscard]] const Algorithm& algorithm() const { return *algorithms()[candidate.algorithm]; }
};

class Selector {
 public:
  explicit Selector(Evidence evidence);

  /// Remembered for all threads.
  std::shared_ptr<const Choice> choose(const GemmProblem& problem,
                                       const Resources& resources) const;

  /// For a caller who has cuBLAS's same call at hand. A brief call would feel the time of a choice,
  /// so if the representative of its size class does not even look quicker, the answer is that
  /// one's.
  std::shared_ptr<const Choice> compare(const GemmProblem& problem,
                                        const Resources& resources) const;

  [[nodiscard]] std::string reason_for(const Choice& choice, const GemmProblem& problem,
                                       const Resources& resources) const;

  [[nodiscard]] const Evidence& evidence() const { return evidence_; }

 private:
  Evidence evidence_;
  Estimator estimator_;
  mutable Memo<Choice, std::tuple_size_v<ProblemKey> + 4> known_;
};

}  // namespace cliffless::plan
