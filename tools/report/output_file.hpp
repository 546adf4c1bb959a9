#pragma once

#include <filesystem>
#include <string_view>

namespace cliffless::report {

/// A file that is replaced whole or not at all. "-" is standard output.
class OutputFile {
 public:
  /// Throws now if the file cannot be written, so that no run is lost to a typing error.
  explicit OutputFile(const std::filesystem::path& path);

  void write(std::string_view content) const;

  [[nodiscard]] bool is_standard_output() const { return path_ == "-"; }
  bool operator==(const OutputFile&) const = default;

 private:
  [[nodiscard]] bool is_stream() const;
  [[nodiscard]] std::filesystem::path draft() const;

  std::filesystem::path path_;
};

/// Throws if `output`, which `flag` has named, is the file `input`.
void refuse_to_overwrite(const std::filesystem::path& input, std::string_view flag,
                         const std::filesystem::path& output);

}  // namespace cliffless::report
