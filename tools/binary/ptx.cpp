#include "binary/ptx.hpp"

#include <algorithm>

namespace cliffless::binary {
namespace {

/// Splits PTX into words, without its comments and strings.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    while (!rest_.empty() && !is_in_word(rest_.front())) {
      if (!skip("//", "\n") && !skip("/*", "*/") && !skip("\"", "\"")) rest_.remove_prefix(1);
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
    rest_.remove_prefix(word.size());
    return word;
  }

 private:
  static bool is_in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '%' || c == '.';
  }

  bool skip(std::string_view opening, std::string_view closing) {
    if (!rest_.starts_with(opening)) return false;
    const std::size_t end = rest_.find(closing, opening.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + closing.size());
    return true;
  }

  std::string_view rest_;
};

}  // namespace

std::vector<std::string_view> kernels_in_ptx(std::string_view text) {
  std::vector<std::string_view> kernels;
  Words words(text);
  std::string_view previous;
  for (std::string_view word = words.next(); !word.empty(); previous = word, word = words.next()) {
    if (word != ".entry" || previous == ".extern") continue;
    if (const std::string_view name = words.next(); !name.empty()) kernels.push_back(name);
  }
  return kernels;
}

}  // namespace cliffless::binary
