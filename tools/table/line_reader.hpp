#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cliffless::table {

/// What is wrong with a line. Whoever catches it knows which line that is.
struct BadLine : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Reads a file, a pipe or a terminal in bounded memory. Lines end with LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t longest_line = 65536;

  /// "-" is standard input. Throws if the file cannot be opened.
  explicit LineReader(const std::string& path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// Without a byte order mark, and valid until the next call. Empty at the end. Throws BadLine.
  std::optional<std::string_view> next();

  /// Whether next() would not have to wait. Gives up after a pause of `patience` in the input.
  bool is_ready(std::chrono::milliseconds patience);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  int file_;
  std::string buffer_;
  std::string_view unread_;      ///< the end of the buffer
  std::size_t line_length_ = 0;  ///< as far as the next line has been searched for its end
  bool follows_cr_ = false;
  bool has_ended_ = false;
};

}  // namespace cliffless::table
