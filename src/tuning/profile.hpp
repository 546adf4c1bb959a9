// All that has been measured on one kind of card. docs/tuning.md describes its text.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gemm/canonical.hpp"
#include "gemm/model.hpp"
#include "linalg/shapes.hpp"

namespace cliffless::plan {

struct Candidate {
  int algorithm = 0;  ///< an index into algorithms()
  int configuration = 0;

  auto operator<=>(const Candidate&) const = default;
};

struct Timed {
  Form form = Form::as_given;
  Candidate candidate;
  double microseconds = 0;
};

struct MeasuredCall {
  double cublas_microseconds = 0;  ///< of the same call; infinite if there is none
  std::vector<Timed> best;         ///< of each algorithm
};

struct Profile {
  std::string release;  ///< of cliffless
  std::string card;     ///< its kind
  Rates rates;
  std::vector<Model> models;  ///< for each of algorithms(); none if only calls have been measured
  std::map<int, std::vector<Candidate>> shortlists;  ///< by class_of
  std::map<ProblemKey, MeasuredCall> calls;
  linalg::Configurations linalg = {};
};

/// Problems of one class have about the same best candidates.
int class_of(const GemmProblem& x, const Card& card);

/// The class's own, or else the nearest class's.
std::span<const Candidate> shortlist_for(const Profile& profile, int problem_class);

std::string to_text(const Profile& profile);

/// Throws Status::invalid_argument, with the cause, for a text that is not whole.
Profile parse_profile(std::string_view text);

/// Whether it begins as a profile does, of any version.
bool looks_like_profile(std::string_view text);

std::uint64_t checksum_of(std::string_view text);

}  // namespace cliffless::plan
