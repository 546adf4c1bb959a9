// Every read of a file goes through Bytes, so that no offset in a file can lead outside it.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cliffless::binary {

/// The bytes are truncated, damaged, too large, or in a format that is not supported.
class BadFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw BadFile(fmt::format(format, std::forward<Args>(args)...));
}

/// A view of memory that knows what it holds, such as "the symbol table", to say so in errors.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::string_view content, const char* what) : content_(content), what_(what) {}

  [[nodiscard]] std::size_t size() const { return content_.size(); }
  [[nodiscard]] bool empty() const { return content_.empty(); }
  [[nodiscard]] std::string_view chars() const { return content_; }

  [[nodiscard]] Bytes part(std::uint64_t offset, std::uint64_t length, const char* what) const {
    if (offset > size() || length > size() - offset) {
      reject("truncated or damaged: {} takes {} bytes at offset {}, but {} has only {}", what,
             length, offset, what_, size());
    }
    return {content_.substr(offset, length), what};
  }

  [[nodiscard]] Bytes from(std::uint64_t offset) const {
    return part(offset, offset < size() ? size() - offset : 0, what_);
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] T read(std::uint64_t offset, const char* what = "a field") const {
    static_assert(std::endian::native == std::endian::little, "as are the files");
    T value;
    part(offset, sizeof value, what).content_.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// Up to the next NUL.
  [[nodiscard]] std::string_view string_at(std::uint64_t offset) const {
    const std::size_t end = content_.find('\0', offset);
    if (end == std::string_view::npos) {
      reject("damaged: the name at offset {} does not end inside {}", offset, what_);
    }
    return content_.substr(offset, end - offset);
  }

 private:
  std::string_view content_;
  const char* what_ = "an empty section";
};

}  // namespace cliffless::binary
