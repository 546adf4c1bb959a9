#include "support/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <string>
#include <system_error>

#ifdef CLIFFLESS_TEST_CUDA
#include "support/cuda.hpp"
#endif

namespace cliffless::test {
namespace {

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

std::shared_ptr<void> map_between_guards(std::int64_t size) {
  constexpr std::int64_t guard = Buffer::page_multiple;
  const std::int64_t usable = (size + guard - 1) / guard * guard;
  const std::int64_t total = usable + 2 * guard;
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, "mmap");
  std::shared_ptr<void> mapping(start, [total](void* address) { munmap(address, total); });
  std::byte* first = static_cast<std::byte*>(start) + guard;
  require(mprotect(first, usable, PROT_READ | PROT_WRITE) == 0, "mprotect");
  madvise(first, usable, MADV_HUGEPAGE);  // only a hint: page faults dominate the huge tests
  return {mapping, first + usable - size};
}

std::int64_t available_host_memory() {
  std::ifstream meminfo("/proc/meminfo");
  std::int64_t kibibytes = 0;
  for (std::string word; meminfo >> word;) {
    if (word == "MemAvailable:") meminfo >> kibibytes;
  }
  std::int64_t available = kibibytes * 1024;
  // A container's limit does not show in meminfo.
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(path) >> limit)
      available = std::min(available, limit);
  }
  return available;
}

}  // namespace

Buffer::Buffer(Device device, std::int64_t size) : device_(device), size_(size) {
#ifdef CLIFFLESS_TEST_CUDA
  if (device == Device::cuda) {
    void* memory = nullptr;
    must(cudaMalloc(&memory, size));
    memory_.reset(memory, cudaFree);
    return;
  }
#endif
  memory_ = map_between_guards(size);
}

Buffer::Buffer(Device device, std::span<const std::byte> contents)
    : Buffer(device, std::ssize(contents)) {
  write(contents);
}

void Buffer::write(std::span<const std::byte> from, std::int64_t offset) {
  copy(data() + offset, from.data(), std::ssize(from));
}

void Buffer::read(std::span<std::byte> to, std::int64_t offset) const {
  copy(to.data(), data() + offset, std::ssize(to));
}

void Buffer::tile(std::span<const std::byte> pattern) {
  std::int64_t done = std::min(std::ssize(pattern), size_);
  write(pattern.first(done));
  for (; done < size_; done *= 2) copy(data() + done, data(), std::min(done, size_ - done));
}

void Buffer::tile_read_only(std::span<const std::byte> pattern) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const std::int64_t head = size_ % page;  // the buffer ends with a page
  const std::int64_t block = std::ssize(pattern) * page;
  if (device_ != Device::cpu || size_ < head + block) {
    tile(pattern);
    return;
  }
  // One block of whole pages and whole patterns, mapped again and again.
  for (std::int64_t at = 0; at < head + block; ++at) data()[at] = pattern[at % pattern.size()];
  const int file = memfd_create("tile", MFD_CLOEXEC);
  require(file >= 0 && ::write(file, data() + head, block) == block, "memfd");
  for (std::int64_t at = head; at < size_; at += block) {
    constexpr int flags = MAP_SHARED | MAP_FIXED | MAP_POPULATE;
    require(mmap(data() + at, std::min(block, size_ - at), PROT_READ, flags, file, 0) != MAP_FAILED,
            "mmap");
  }
  close(file);
}

void Buffer::copy(void* to, const void* from, std::int64_t size) const {
  if (size == 0) return;
  if (device_ == Device::cpu) {
    std::memcpy(to, from, size);
    return;
  }
#ifdef CLIFFLESS_TEST_CUDA
  must(cudaDeviceSynchronize());
  must(cudaMemcpy(to, from, size, cudaMemcpyDefault));
  must(cudaDeviceSynchronize());
#endif
}

std::int64_t spare_memory([[maybe_unused]] Device device) {
#ifdef CLIFFLESS_TEST_CUDA
  if (device == Device::cuda) {
    std::size_t unused = 0;
    std::size_t total = 0;
    must(cudaMemGetInfo(&unused, &total));
    return static_cast<std::int64_t>(unused / 10 * 9);
  }
#endif
  return available_host_memory() / 3 * 2;
}

}  // namespace cliffless::test
