// A batch of matrices in a random layout, pressed against memory that faults when touched.
// AddressSanitizer does not see masked vector loads, nor into OpenBLAS.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <random>
#include <span>
#include <vector>

#include "cliffless/cliffless.hpp"

namespace cliffless::cpu_test {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(engine_);
  }

  bool one_in(std::int64_t chances) { return between(1, chances) == 1; }

 private:
  std::minstd_rand engine_;
};

template <class T>
class FencedBatch {
 public:
  /// Two batch dimensions, of `counts`. Only an input may have strides of 0.
  FencedBatch(Random& random, std::int64_t rows, std::int64_t cols,
              std::array<std::int64_t, 2> counts, bool is_input)
      : counts_{rows, cols, counts[0], counts[1]}, is_indirect_(random.one_in(6)) {
    std::int64_t span = 1;
    std::int64_t origin = 0;
    for (const int axis : random.one_in(2) ? std::array{0, 1, 2, 3} : std::array{1, 0, 2, 3}) {
      if (counts_[axis] == 0 || (is_input && random.one_in(axis < 2 ? 20 : 6))) continue;
      const std::int64_t stride = span + (random.one_in(6) ? random.between(1, 2) : 0);
      const bool backwards = random.one_in(12);
      strides_[axis] = backwards ? -stride : stride;
      if (backwards) origin += (counts_[axis] - 1) * stride;
      span += (counts_[axis] - 1) * stride;
    }
    map(span, random.one_in(4));
    origin_ = elements_.data() + origin;
    for (std::int64_t p = 0; p < counts[0] * counts[1]; ++p) pointers_.push_back(&at(p, 0, 0));
  }

  ~FencedBatch() { munmap(mapping_.data(), mapping_.size()); }
  FencedBatch(const FencedBatch&) = delete;
  FencedBatch& operator=(const FencedBatch&) = delete;

  /// The whole span, gaps included.
  [[nodiscard]] std::span<T> elements() const { return elements_; }

  [[nodiscard]] T& at(std::int64_t product, std::int64_t row, std::int64_t col) const {
    return origin_[row * strides_[0] + col * strides_[1] + product % counts_[2] * strides_[2] +
                   product / counts_[2] * strides_[3]];
  }

  [[nodiscard]] View<T> view() const {
    const auto matrix = [&](auto data) {
      return strided(data, counts_[0], counts_[1], strides_[0], strides_[1]);
    };
    if (is_indirect_) {
      return matrix(indirect(pointers_.data())).batched(counts_[2]).batched(counts_[3]);
    }
    return matrix(origin_).batched(counts_[2], strides_[2]).batched(counts_[3], strides_[3]);
  }

 private:
  void map(std::size_t count, bool at_lower_fence) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = (count * sizeof(T) + page - 1) / page * page;
    void* start = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    mapping_ = {static_cast<char*>(start), usable + 2 * page};
    if (mprotect(&mapping_[page], usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    const std::span all(reinterpret_cast<T*>(&mapping_[page]), usable / sizeof(T));
    elements_ = at_lower_fence ? all.first(count) : all.last(count);
  }

  std::array<std::int64_t, 4> counts_;
  std::array<std::int64_t, 4> strides_ = {};
  bool is_indirect_;
  std::span<char> mapping_;
  std::span<T> elements_;
  T* origin_ = nullptr;
  std::vector<T*> pointers_;
};

}  // namespace cliffless::cpu_test
