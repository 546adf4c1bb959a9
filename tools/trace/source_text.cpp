#include <filesystem>
#include <fstream>
#include <set>

#include "trace/sources.hpp"

namespace cliffless::trace {
namespace {

constexpr std::size_t longest_line = 240;
constexpr std::uintmax_t largest_file = 64 << 20;

std::string tidied(std::string_view line) {
  std::string text;
  for (const char c : line.substr(0, longest_line)) {
    if (c != '\r') text += c == '\t' ? "    " : std::string(1, c);
  }
  return text;
}

}  // namespace

void add_source_text(Process& process) {
  std::map<std::string, std::set<int>> files;
  for (const auto& line : process.all<KernelLine>())
    files[line.code.source.file].insert(line.code.source.line);
  for (const auto& hot : process.all<LineSamples>()) files[hot.source.file].insert(hot.source.line);
  for (const auto& site : process.all<Site>()) files[site.source.file].insert(site.source.line);
  for (const auto& [path, wanted] : files) {
    std::error_code ignored;
    if (std::filesystem::file_size(path, ignored) > largest_file)
      continue;  // or it is no regular file
    std::ifstream file(path);
    std::string text;
    for (int number = 1; number <= *wanted.rbegin() && std::getline(file, text); ++number) {
      const auto next = wanted.lower_bound(number);
      if (*next == number ||
          (next != wanted.begin() && *next - *std::prev(next) <= SourceText::longest_gap))
        process.all<SourceText>().push_back({{path, number}, tidied(text)});
    }
  }
}

}  // namespace cliffless::trace
