// The layouts of DLPack 1.x. Distributions' headers predate the two newer ways to get a tensor.
#pragma once

#include <cstdint>

namespace cliffless::python::dlpack {

inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

enum class Memory : std::int32_t {
  unknown = 0,
  host = 1,
  cuda = 2,
  pinned_host = 3,
  cuda_managed = 13
};

enum class Kind : std::uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  floating = 2,
  brain_floating = 4,
  complex = 5,
  boolean = 6
};

struct Element {
  Kind kind;
  std::uint8_t bits;
  std::uint16_t lanes;

  bool operator==(const Element&) const = default;
};

/// A capsule named "dltensor" starts with this.
struct Tensor {
  void* data;
  Memory memory;
  std::int32_t ordinal;
  std::int32_t dimensions;
  Element element;
  const std::int64_t* shape;
  const std::int64_t* strides;  ///< in elements; null if row-major
  std::uint64_t byte_offset;
};

/// In a capsule named "dltensor_versioned".
struct VersionedTensor {
  std::uint32_t major, minor;
  void* owner;
  void (*release)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

/// In a capsule named "dlpack_exchange_api".
struct Exchange {
  std::uint32_t major, minor;
  const Exchange* older;
  void (*unused[3])();
  int (*describe)(void* object, Tensor* tensor);
};

}  // namespace cliffless::python::dlpack
