#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cliffless::numbers {

/// What is wrong with a line. Whoever catches it knows which line that is.
struct BadLine : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The line without a byte order mark. Throws BadLine if it is UTF-16, or no text.
std::string_view plain_text(std::string_view line);

/// Reads a file, a pipe or a terminal in bounded memory. Lines end with LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t longest_line = 65536;

  /// "-" is standard input. Throws if the file cannot be opened.
  explicit LineReader(const std::string& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// Valid until the next call. Empty at the end of the input.
  std::optional<std::string_view> next();

  /// Whether next() would not have to wait. Gives up after a pause of `patience` in the input.
  bool is_ready(std::chrono::milliseconds patience);

  /// Of the line that next() last returned or refused, from 1.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  bool has_line();
  void read_more();

  std::string name_;
  int file_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t line_length_ = 0;  ///< as far as the next line has been searched for its end
  std::int64_t line_number_ = 0;
  bool follows_cr_ = false;
  bool has_ended_ = false;
};

}  // namespace cliffless::numbers
