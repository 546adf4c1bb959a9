// A fatbin holds the code of one source file in several forms, among which the driver chooses.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "binary/architecture.hpp"
#include "binary/bytes.hpp"

namespace cliffless::binary {

/// The magic number, the version and the header's size.
inline constexpr std::string_view fatbin_signature("\x50\xed\x55\xba\x01\x00\x10\x00", 8);

inline constexpr std::uint64_t max_image_bytes = 1 << 30;

struct Image {
  enum class Kind { cubin, ptx, link_time_ir, other };
  enum class Compression { none, lz4, zstd };

  Kind kind = Kind::other;
  Architecture architecture;
  Compression compression = Compression::none;
  Bytes stored;
  std::uint64_t size = 0;  ///< once decompressed
};

struct Fatbin {
  std::vector<Image> images;
  std::uint64_t size = 0;
};

/// Reads the one with which the bytes start, and decompresses nothing.
Fatbin read_fatbin(Bytes bytes);

/// An image's content, decompressed if need be.
class Unpacked {
 public:
  explicit Unpacked(const Image& image);

  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  std::unique_ptr<char[]> buffer_;
  Bytes bytes_;
};

}  // namespace cliffless::binary
