// The rows of `cliffless bench transpose`.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "cliffless/types.hpp"

namespace cliffless::bench {

/// Both matrices are column-major. `rows` and `cols` are the input's.
struct TransposeCase {
  Type type = Type::f32;
  std::int64_t rows = 1, cols = 1;
  std::int64_t batch = 1;
  std::int64_t pad = 0;
  std::int64_t offset = 0;
  bool in_place = false;
  bool hot = false;
  bool wait = false;
  bool beside_copy = false;  ///< the peer is a plain copy of as many bytes

  [[nodiscard]] std::string label() const;
};

/// An empty list leaves that parameter to its default, or to chance.
struct TransposeRequest {
  TransposeCase common = {};
  std::vector<std::pair<std::int64_t, std::int64_t>> shapes = {};
  std::vector<Type> types = {};
  std::vector<std::int64_t> batches = {}, pads = {}, offsets = {};
  double bytes = 512e6;  ///< of a random case's input and output together
  bool fills = false;    ///< given shapes get the batch that makes up `bytes`
};

std::vector<TransposeCase> every_combination(const TransposeRequest& request);

/// Random shapes go from square to 2 × millions, either way round.
std::vector<TransposeCase> random_cases(const TransposeRequest& request, std::size_t count,
                                        std::uint64_t seed);

}  // namespace cliffless::bench
