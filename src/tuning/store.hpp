// Profiles in files.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "tuning/profile.hpp"

namespace cliffless::plan {

/// None if there is no such file. Throws, with the cause, if it cannot be read, is damaged, or is
/// of another kind of card or another release.
std::optional<Profile> load_profile(const std::filesystem::path& path, std::string_view kind);

/// Changes the file whole or not at all, in turn with other processes. `change` gets an empty
/// profile in place of one that is absent, damaged or of another release. Another card's profile,
/// or a file that is none, is left alone, with an error.
void update_profile(const std::filesystem::path& path, std::string_view kind,
                    const std::function<void(Profile&)>& change);

/// Throws as update_profile would, but writes no profile.
void check_updatable(const std::filesystem::path& path, std::string_view kind);

}  // namespace cliffless::plan
