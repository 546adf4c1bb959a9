#include "collector/caller.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace cliffless::collector {
namespace {

/// Between the caller and us.
constexpr std::array go_betweens = {"libcliffless_collector.", "libcupti.", "libcuda.",
                                    "libcudart"};

/// By how their files' names start.
constexpr auto known_libraries = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"libcliffless.", "cliffless"},
    {"libcublas", "cuBLAS"},
    {"libcudnn", "cuDNN"},
    {"libcufft", "cuFFT"},
    {"libcurand", "cuRAND"},
    {"libcusolver", "cuSOLVER"},
    {"libcusparse", "cuSPARSE"},
    {"libcutensor", "cuTENSOR"},
    {"libnccl", "NCCL"},
    {"libnvshmem", "NVSHMEM"},
    {"libnvinfer", "TensorRT"},
    {"libtorch", "PyTorch"},
    {"libtensorflow", "TensorFlow"},
    {"xla_cuda_plugin", "XLA"},
});

/// dladdr would also search the file's symbols, of which a framework has a hundred thousand.
std::string_view file_at(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    std::string_view path;
  } search{address, ""};
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
    auto& [wanted, path] = *static_cast<Search*>(data);
    for (int i = 0; i < object->dlpi_phnum; ++i) {
      const auto& segment = object->dlpi_phdr[i];
      if (segment.p_type == PT_LOAD &&
          wanted - object->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
        path = object->dlpi_name;
        return 1;
      }
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.path.substr(search.path.rfind('/') + 1);
}

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* library) {
  const std::string_view file = file_at(_Unwind_GetIP(frame));
  if (std::ranges::any_of(go_betweens, [file](const char* name) { return file.starts_with(name); }))
    return _URC_NO_REASON;
  for (const auto& [start, name] : known_libraries) {
    if (file.starts_with(start)) *static_cast<std::string_view*>(library) = name;
  }
  return _URC_NORMAL_STOP;
}

}  // namespace

std::string_view calling_library() {
  std::string_view library;
  _Unwind_Backtrace(visit_frame, &library);
  return library;
}

}  // namespace cliffless::collector
