#include "binary/fatbin.hpp"

#include <lz4.h>
#include <zstd.h>

namespace cliffless::binary {
namespace {

constexpr std::uint64_t fatbin_header_size = 16;
constexpr std::uint64_t least_image_header_size = 64;

namespace flag {
constexpr std::uint64_t lz4 = 0x2000;
constexpr std::uint64_t zstd = 0x8000;
constexpr std::uint64_t specific = 0x100000;
constexpr std::uint64_t family = 0x200000;
}  // namespace flag

Image::Kind kind_of(std::uint16_t number) {
  switch (number) {
    case 1: return Image::Kind::ptx;
    case 2: return Image::Kind::cubin;
    case 8: return Image::Kind::link_time_ir;
    default: return Image::Kind::other;
  }
}

Image read_image(Bytes header, Bytes payload) {
  const auto sm = header.read<std::uint32_t>(28);
  if (sm > 9999) reject("damaged: an image claims to be for sm_{}", sm);
  Image image{.kind = kind_of(header.read<std::uint16_t>(0)),
              .architecture = {static_cast<int>(sm)},
              .stored = payload,
              .size = payload.size()};

  const auto flags = header.read<std::uint64_t>(40);
  if ((flags & flag::family) != 0) image.architecture.features = Architecture::Features::family;
  if ((flags & flag::specific) != 0) image.architecture.features = Architecture::Features::specific;
  if ((flags & (flag::lz4 | flag::zstd)) != 0) {
    image.compression =
        (flags & flag::zstd) != 0 ? Image::Compression::zstd : Image::Compression::lz4;
    image.stored = payload.part(0, header.read<std::uint32_t>(16), "the compressed data");
    image.size = header.read<std::uint64_t>(56);
  }
  return image;
}

std::uint64_t decompress(const Image& image, char* out) {
  const std::string_view in = image.stored.chars();
  if (image.compression == Image::Compression::zstd) {
    const std::size_t size = ZSTD_decompress(out, image.size, in.data(), in.size());
    if (ZSTD_isError(size) != 0) reject("damaged: zstd says \"{}\"", ZSTD_getErrorName(size));
    return size;
  }
  const int size = LZ4_decompress_safe(in.data(), out, static_cast<int>(in.size()),
                                       static_cast<int>(image.size));
  if (size < 0) reject("damaged: its LZ4 data does not decompress");
  return size;
}

}  // namespace

Fatbin read_fatbin(Bytes bytes) {
  const Bytes header = bytes.part(0, fatbin_header_size, "a fatbin's header");
  if (!header.chars().starts_with(fatbin_signature)) {
    reject("damaged: a fatbin does not start with its signature");
  }
  const Bytes body = bytes.part(fatbin_header_size, header.read<std::uint64_t>(8), "the fatbin");

  Fatbin fatbin{.images = {}, .size = fatbin_header_size + body.size()};
  for (std::uint64_t offset = 0; offset < body.size();) {
    const Bytes fields = body.part(offset, least_image_header_size, "an image's header");
    const auto header_size = fields.read<std::uint32_t>(4);
    if (header_size < least_image_header_size) {
      reject("damaged: an image's header claims to have {} bytes", header_size);
    }
    const Bytes payload =
        body.part(offset + header_size, fields.read<std::uint64_t>(8), "the image");
    fatbin.images.push_back(read_image(fields, payload));
    offset += header_size + payload.size();
  }
  return fatbin;
}

Unpacked::Unpacked(const Image& image) : bytes_(image.stored) {
  if (image.compression == Image::Compression::none) return;
  if (image.size > max_image_bytes || image.stored.size() > max_image_bytes) {
    reject("it would decompress to {} bytes, and the limit is {}", image.size, max_image_bytes);
  }
  // Left untouched, so that a false size costs no memory.
  buffer_ = std::make_unique_for_overwrite<char[]>(image.size);
  if (const std::uint64_t size = decompress(image, buffer_.get()); size != image.size) {
    reject("damaged: it decompresses to {} bytes, but its header says {}", size, image.size);
  }
  bytes_ = Bytes({buffer_.get(), image.size}, "the image");
}

}  // namespace cliffless::binary
