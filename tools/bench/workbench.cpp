#include "bench/workbench.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include "bench/alignment.hpp"
#include "bench/cuda/entry.hpp"

namespace cliffless::bench {
namespace {

class CpuWorkbench final : public Workbench {
 public:
  CpuWorkbench(int threads, std::size_t bytes)
      : threads_(threads),
        memory_(static_cast<char*>(std::aligned_alloc(operand_alignment, bytes)), std::free) {
    if (!memory_) {
      throw Error(Status::out_of_memory, "could not allocate " + std::to_string(bytes) + " bytes");
    }
  }

  [[nodiscard]] char* memory() const override { return memory_.get(); }

  void randomize(Type type, void* data, std::int64_t first, std::int64_t end) override {
    with_element(type, [&]<class T>(T) {
#pragma omp parallel for num_threads(threads_)
      for (std::int64_t i = first; i < end; ++i) static_cast<T*>(data)[i] = random_element<T>(i);
    });
  }

  void write_pointers(char** array, std::int64_t count, char* first, std::int64_t step) override {
    for (std::int64_t i = 0; i < count; ++i) array[i] = first + i * step;
  }

  Verdict check(const GemmCheck& check) override {
    return with_element(check.type, [&]<class T>(T) { return check_as<T>(check); });
  }

  Verdict check(const TransposeCheck& check) override {
    bool right = true;
#pragma omp parallel for num_threads(threads_) reduction(&& : right)
    for (std::int64_t index = 0; index < check.count(); ++index)
      right = right && check.is_right(index);
    return {right ? 0 : HUGE_VAL, right};
  }

  void copy(char* to, const char* from, std::int64_t bytes) override {
#pragma omp parallel for num_threads(threads_)
    for (int part = 0; part < threads_; ++part) {
      std::copy(from + bytes * part / threads_, from + bytes * (part + 1) / threads_,
                to + bytes * part / threads_);
    }
  }

  void read(const char* from, std::int64_t bytes) override {
    const auto* words = reinterpret_cast<const std::uint64_t*>(from);
    std::uint64_t mix = 0;
#pragma omp parallel for num_threads(threads_) reduction(^ : mix)
    for (std::int64_t i = 0; i < bytes / 8; ++i) mix ^= words[i];
    last_read_ = mix;
  }

  void transfer(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  [[nodiscard]] double check_budget() const override { return 1e7 * threads_; }

 private:
  template <class T>
  [[nodiscard]] Verdict check_as(const GemmCheck& check) const {
    const std::int64_t last = check.m * check.n * check.batch - 1;
    double error = 0;
    bool right = true;
#pragma omp parallel for collapse(2) num_threads(threads_) reduction(max : error) \
    reduction(&& : right)
    for (std::int64_t matrix = 0; matrix < check.batch; ++matrix) {
      for (std::int64_t j = 0; j < check.n; ++j) {
        std::int64_t until_sample = (last - (matrix * check.n + j) * check.m) % check.sampling;
        for (std::int64_t i = 0; i < check.m; ++i) {
          const Verdict verdict = check.element<T>({i, j, matrix}, until_sample == 0);
          until_sample = (until_sample == 0 ? check.sampling : until_sample) - 1;
          error = std::max(error, verdict.error);
          right = right && verdict.right;
        }
      }
    }
    return {error, right};
  }

  int threads_;
  std::uint64_t last_read_ = 0;  ///< so that the compiler keeps the loads
  std::unique_ptr<char, void (*)(void*)> memory_;
};

}  // namespace

std::unique_ptr<Workbench> make_workbench(const Context& context, std::size_t bytes) {
  if constexpr (built_with_cuda) {
    if (context.is_cuda()) return make_cuda_workbench(context, bytes);
  }
  return std::make_unique<CpuWorkbench>(context.threads(), bytes);
}

}  // namespace cliffless::bench
