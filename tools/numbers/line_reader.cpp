#include "numbers/line_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace cliffless::numbers {
namespace {

[[noreturn]] void fail_to_read(const std::string& name) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot read " + name);
}

/// A negative time is no limit.
bool is_readable_within(int file, int milliseconds) {
  pollfd request{.fd = file, .events = POLLIN, .revents = 0};
  return poll(&request, 1, milliseconds) > 0;
}

}  // namespace

std::string_view plain_text(std::string_view line) {
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff"))
    throw BadLine("the text is UTF-16: save it as UTF-8");
  if (line.find('\0') != std::string_view::npos)
    throw BadLine("it has a zero byte: save the file as plain text or CSV, in UTF-8");
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return line.substr(line.starts_with(mark) ? mark.size() : 0);
}

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      file_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  // A closed standard input must be found before a GPU's driver takes its number.
  if (file_ < 0 || fcntl(file_, F_GETFD) < 0) fail_to_read(name_);
}

LineReader::~LineReader() {
  if (file_ != STDIN_FILENO) close(file_);
}

std::optional<std::string_view> LineReader::next() {
  while (!has_line()) read_more();
  if (unread().empty()) return std::nullopt;
  ++line_number_;
  if (line_length_ > longest_line)
    throw BadLine(fmt::format("it is longer than {} bytes", longest_line));
  const std::string_view line = unread().substr(0, line_length_);
  follows_cr_ = unread().substr(line_length_).starts_with('\r');
  start_ = std::min(start_ + line_length_ + 1, buffer_.size());
  line_length_ = 0;
  return line;
}

bool LineReader::is_ready(std::chrono::milliseconds patience) {
  while (!has_line()) {
    if (!is_readable_within(file_, static_cast<int>(patience.count()))) return false;
    read_more();
  }
  return true;
}

bool LineReader::has_line() {
  if (follows_cr_ && !unread().empty()) {
    if (unread().front() == '\n') ++start_;
    follows_cr_ = false;
  }
  const std::string_view text = unread();
  const auto is_break = [](char c) { return c == '\n' || c == '\r'; };
  line_length_ = std::find_if(text.begin() + line_length_, text.end(), is_break) - text.begin();
  return line_length_ < text.size() || line_length_ > longest_line || has_ended_;
}

void LineReader::read_more() {
  std::array<char, 65536> block;
  const ssize_t count = read(file_, block.data(), block.size());
  if (count < 0) {
    if (errno != EINTR && errno != EAGAIN) fail_to_read(name_);
    is_readable_within(file_, -1);
    return;
  }
  has_ended_ = count == 0;
  buffer_.erase(0, start_).append(block.data(), count);
  start_ = 0;
}

}  // namespace cliffless::numbers
