#include "binary/archive.hpp"

#include <charconv>
#include <optional>

namespace cliffless::binary {
namespace {

constexpr std::string_view magic = "!<arch>\n";
constexpr std::string_view thin_magic = "!<thin>\n";
constexpr std::size_t header_size = 60;
constexpr std::size_t longest_name = 4096;

std::string_view trimmed(std::string_view field) {
  return field.substr(0, field.find_last_not_of(' ') + 1);
}

std::optional<std::uint64_t> decimal(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace

bool is_archive(Bytes file) {
  return file.chars().starts_with(magic) || file.chars().starts_with(thin_magic);
}

std::vector<Member> members_of(Bytes archive) {
  if (archive.chars().starts_with(thin_magic)) {
    reject("a thin archive only names its objects: inspect those");
  }
  std::vector<Member> members;
  Bytes long_names;
  for (std::uint64_t offset = magic.size(); offset < archive.size();) {
    const std::string_view header = archive.part(offset, header_size, "a member's header").chars();
    const auto size = decimal(trimmed(header.substr(48, 10)));
    if (!size || !header.ends_with("`\n")) {
      reject("damaged: there is no member's header at offset {}", offset);
    }
    Bytes content = archive.part(offset + header_size, *size, "the member");
    offset += header_size + *size + *size % 2;

    std::string_view name = trimmed(header.substr(0, 16));
    if (name == "//") long_names = content;
    if (name.starts_with('/')) {
      const auto start = decimal(name.substr(1));
      if (!start) continue;
      name = long_names.from(*start).chars().substr(0, longest_name);
      name = name.substr(0, name.find('\n'));
    } else if (const auto length =
                   name.starts_with("#1/") ? decimal(name.substr(3)) : std::nullopt) {
      name = content.part(0, *length, "its name").chars();  // BSD's form
      content = content.from(*length);
    }
    if (name.ends_with('/')) name.remove_suffix(1);
    members.push_back({name, content});
  }
  return members;
}

}  // namespace cliffless::binary
