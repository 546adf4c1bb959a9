// Finds the best evidence that there is for a card: the user's profile, or else a built-in one.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tuning/profile.hpp"

namespace cliffless::plan {

struct Evidence {
  Card card;              ///< with the measured rate of f64, if there is one
  Profile profile;        ///< always has models
  bool is_tuned = false;  ///< they were fitted on this kind of card
  std::string summary;    ///< which profile it is, and why
};

/// The one whose plans are the nearest to the card's. What it has never met comes from the other.
Profile built_in_profile(const Card& card);

/// What profiles of this build say of themselves. It changes with the built-in ones, and so with
/// any change to the terms or the configurations.
const std::string& this_release();

/// CLIFFLESS_PROFILE, or a file in the user's cache directory. None for "none", or without a home.
std::optional<std::filesystem::path> profile_path(std::string_view kind);

Evidence find_evidence(std::string_view kind, const Card& card,
                       const std::optional<std::filesystem::path>& path);

}  // namespace cliffless::plan
