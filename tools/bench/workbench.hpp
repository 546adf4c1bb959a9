// What a benchmark needs of a device, besides the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "bench/reference.hpp"
#include "cliffless/context.hpp"

namespace cliffless::bench {

/// Owns one block of the device's memory, which every case uses in turn.
class Workbench {
 public:
  virtual ~Workbench() = default;

  [[nodiscard]] virtual char* memory() const = 0;

  /// Sets elements `first` to `end` of `data` to random_element(index).
  virtual void randomize(Type type, void* data, std::int64_t first, std::int64_t end) = 0;

  /// array[i] = first + i·step.
  virtual void write_pointers(char** array, std::int64_t count, char* first, std::int64_t step) = 0;

  /// Queued on the default stream.
  virtual void copy(char* to, const char* from, std::int64_t bytes) = 0;

  /// Loads every byte, and keeps none. `from` is aligned to 16 bytes, and so is the size.
  virtual void read(const char* from, std::int64_t bytes) = 0;

  /// Between the host's memory and the device's, either way. Returns when it is done.
  virtual void transfer(void* to, const void* from, std::size_t bytes) = 0;

  virtual Verdict check(const GemmCheck& check) = 0;
  virtual Verdict check(const TransposeCheck& check) = 0;

  /// The products of two elements that a check can afford.
  [[nodiscard]] virtual double check_budget() const = 0;
};

std::unique_ptr<Workbench> make_workbench(const Context& context, std::size_t bytes);

}  // namespace cliffless::bench
