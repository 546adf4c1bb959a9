#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <string>

#include "cpu/parallel.hpp"
#include "measure/ceilings.hpp"
#include "measure/method.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace cliffless::measuring {
namespace {

constexpr std::size_t line_bytes = 64;

/// The value of the first line "key : value".
std::optional<std::string> field_of(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t", line.find(':') + 1);
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return std::nullopt;
}

std::size_t page_total(int name) { return std::max(sysconf(name), 0L) * sysconf(_SC_PAGESIZE); }

/// What can be had without swapping, and without passing a container's limit.
std::size_t available_bytes() {
  const auto kibibytes = field_of("/proc/meminfo", "MemAvailable");
  std::size_t bytes = kibibytes ? std::stoull(*kibibytes) * 1024 : page_total(_SC_AVPHYS_PAGES);
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

class CpuProbe final : public Probe {
 public:
  explicit CpuProbe(int threads) : threads_(threads) {}

  [[nodiscard]] bool is_asynchronous() const override { return false; }

  [[nodiscard]] cliffless_device_info describe() const override {
    cliffless_device_info info{};
    field_of("/proc/cpuinfo", "model name").value_or("CPU").copy(info.name, sizeof info.name - 1);
    info.processors = threads_;
    info.memory_bytes = page_total(_SC_PHYS_PAGES);
    info.free_bytes = available_bytes();
    info.cache_bytes = cache_bytes();
    return info;
  }

  [[nodiscard]] std::size_t cache_bytes() const override {
    constexpr long where_unknown = 32L << 20;
    const long reported =
        std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), threads_ * sysconf(_SC_LEVEL2_CACHE_SIZE));
    return reported > 0 ? reported : where_unknown;
  }

  Memory allocate(std::size_t bytes) override {
    Memory memory(static_cast<char*>(std::aligned_alloc(line_bytes, round_up(bytes, line_bytes))),
                  [](char* data) { std::free(data); });
    if (!memory) fail(Status::out_of_memory, "could not allocate {} bytes of host memory", bytes);
    return memory;
  }

  void fill(void* data, int byte, std::size_t bytes) override {
    in_parts(bytes, [&](std::size_t at, std::size_t part) {
      std::memset(static_cast<char*>(data) + at, byte, part);
    });
  }

  void evict_cache() override {
    const std::size_t bytes = 2 * cache_bytes();
    if (!ballast_) {
      ballast_ = allocate(bytes);
      fill(ballast_.get(), 1, bytes);
    }
    const volatile char* ballast = ballast_.get();
    in_parts(bytes, [&](std::size_t at, std::size_t part) {
      for (std::size_t i = 0; i < part; i += line_bytes) static_cast<void>(ballast[at + i]);
    });
  }

  void launch_nothing() override {}
  void wait() override {}
  void finish() override {}

  Sample time_on_device(const std::function<void()>& calls) override {
    return {.seconds = host_seconds(calls)};
  }

  void measure_own_ceilings(cliffless_ceilings& ceilings) override {
    const std::size_t bytes = copy_test_bytes(*this);
    const Memory source = allocate(bytes);
    const Memory target = allocate(bytes);
    fill(source.get(), 1, bytes);
    const double seconds = steady_seconds(*this, [&] {
      in_parts(bytes, [&](std::size_t at, std::size_t part) {
        std::memcpy(target.get() + at, source.get() + at, part);
      });
    });
    ceilings.copy_bandwidth = 2 * static_cast<double>(bytes) / seconds;
  }

  cliffless_transfers measure_transfers() override { return {}; }

 private:
  /// Gives each thread one part of a range.
  template <class Body>
  void in_parts(std::size_t bytes, const Body& body) const {
    const auto lines = static_cast<std::int64_t>(ceil_div(bytes, line_bytes));
    cpu::parallel_ranges(threads_, lines, [&](std::size_t begin, std::size_t end) {
      body(begin * line_bytes, std::min(end * line_bytes, bytes) - begin * line_bytes);
    });
  }

  int threads_;
  Memory ballast_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<Probe> make_cpu_probe(int threads) { return std::make_unique<CpuProbe>(threads); }

}  // namespace cliffless::measuring
