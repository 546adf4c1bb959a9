#pragma once

#include <cstddef>
#include <string>

#include "binary/bytes.hpp"

namespace cliffless::binary {

/// A regular file, mapped for reading. Throws std::runtime_error if it cannot be.
class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] Bytes bytes() const { return {{static_cast<char*>(address_), size_}, "the file"}; }

  /// Gives back the memory that reading has taken. The bytes stay valid.
  void release_pages() const;

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace cliffless::binary
