#include "graph_memory.hpp"

#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "libraries.hpp"

namespace cliffless::dropin {
namespace {

std::atomic<std::size_t> taken_bytes;

/// Lets this thread map memory while it, or any other, captures a graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { libraries().exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { libraries().exchange_capture_mode(&mode_); }

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Unlike an allocation, a mapping can be freed with no CUDA context and no wait for the device.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  ~Mapping() { free(); }

  void free() {
    const RelaxedCapture relaxed;
    if (std::exchange(is_mapped_, false)) libraries().unmap(address_, bytes_);
    if (address_ != 0) libraries().free_addresses(std::exchange(address_, 0), bytes_);
    taken_bytes -= std::exchange(bytes_, 0);
  }

  bool create(std::size_t wanted) {
    const Libraries& driver = libraries();
    const RelaxedCapture relaxed;
    CUmemAllocationProp kind{};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    std::size_t page = 0;
    if (driver.get_device(&kind.location.id) != CUDA_SUCCESS ||
        driver.get_page_size(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS)
      return false;
    bytes_ = (wanted + page - 1) / page * page;
    CUmemGenericAllocationHandle memory = 0;
    taken_bytes += bytes_;
    if (driver.reserve_addresses(&address_, bytes_, 0, 0, 0) != CUDA_SUCCESS ||
        driver.create_memory(&memory, bytes_, &kind, 0) != CUDA_SUCCESS)
      return false;
    is_mapped_ = driver.map(address_, bytes_, 0, memory, 0) == CUDA_SUCCESS;
    driver.release_memory(memory);  // the mapping holds it
    const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return is_mapped_ && driver.set_access(address_, bytes_, &access, 1) == CUDA_SUCCESS;
  }

  [[nodiscard]] std::span<char> span() const { return {reinterpret_cast<char*>(address_), bytes_}; }

 private:
  CUdeviceptr address_ = 0;
  std::size_t bytes_ = 0;
  bool is_mapped_ = false;
};

std::mutex mutex;
bool is_exiting = false;

/// Those that graphs own, with the handle of the CUDA context that they were made in.
auto& mappings() {
  static auto& all = *new std::map<Mapping*, CUcontext>;
  return all;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  libraries().get_context(&context);
  return context;
}

/// CUDA calls this on a thread of its own, which may not call CUDA.
void free_on_another_thread(void* mapping) {
  try {
    std::thread([mapping] {
      const std::scoped_lock lock(mutex);
      if (is_exiting) return;
      mappings().erase(static_cast<Mapping*>(mapping));
      delete static_cast<Mapping*>(mapping);
    }).detach();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it stays, within the share
  }
}

}  // namespace

bool is_past_share_of_graphs(std::size_t bytes) {
  constexpr std::size_t shares_in_card = 16;
  CUdevice device = 0;
  std::size_t card_bytes = 0;
  return libraries().get_device(&device) == CUDA_SUCCESS &&
         libraries().get_total_memory(&card_bytes, device) == CUDA_SUCCESS &&
         taken_bytes + bytes > card_bytes / shares_in_card;
}

std::span<char> allocate_for_graph(CUgraph graph, std::size_t bytes) {
  // The driver's own exit handlers are older, and so run later.
  [[maybe_unused]] static const int registered = std::atexit([] {
    const std::scoped_lock lock(mutex);
    is_exiting = true;
  });
  const Libraries& driver = libraries();
  auto mapping = std::make_unique<Mapping>();
  CUuserObject owner = nullptr;
  if (!mapping->create(bytes) ||
      driver.create_user_object(&owner, mapping.get(), free_on_another_thread, 1,
                                CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) != CUDA_SUCCESS)
    return {};
  const std::span<char> memory = mapping->span();
  {
    const std::scoped_lock lock(mutex);
    mappings().emplace(mapping.release(), current_context());
  }
  const bool is_retained = driver.retain_user_object(graph, owner, 1, 0) == CUDA_SUCCESS;
  driver.release_user_object(owner, 1);
  return is_retained ? memory : std::span<char>();
}

void free_graph_memory_of_earlier_contexts() {
  const std::scoped_lock lock(mutex);
  for (const auto& [mapping, context] : mappings()) {
    if (context == current_context()) mapping->free();
  }
}

}  // namespace cliffless::dropin
