#include "libraries.hpp"

#include <sched.h>

#include <array>
#include <climits>

#include "loader.hpp"

namespace cliffless::dropin {
namespace {

/// From beside this file, whatever the working directory has become.
void* load_cliffless() {
  std::array<char, PATH_MAX> directory = {};
  if (const OpenLibrary self = own_object().open())
    dlinfo(self.get(), RTLD_DI_ORIGIN, directory.data());
  const std::string path = std::string(directory.data()) + "/" CLIFFLESS_LIBRARY_FILE;

  // It brings OpenMP along, which under OMP_PROC_BIND pins the thread that loads it.
  cpu_set_t cores;
  const bool knows_cores = sched_getaffinity(0, sizeof cores, &cores) == 0;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (knows_cores) sched_setaffinity(0, sizeof cores, &cores);
  return library;
}

void load(Libraries& all) {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto need = [&](auto& function, const char* symbol) {
    if (!find(function, library, symbol)) all.failure = std::string("there is no ") + symbol;
  };
  if (library == nullptr) {
    dlerror();
    all.failure = "the program has not loaded the CUDA driver";
    return;
  }
  need(all.get_context_id, "cuCtxGetId");
  need(all.get_device, "cuCtxGetDevice");
  need(all.get_context, "cuCtxGetCurrent");
  need(all.set_context, "cuCtxSetCurrent");
  need(all.get_primary_state, "cuDevicePrimaryCtxGetState");
  need(all.retain_primary, "cuDevicePrimaryCtxRetain");
  need(all.release_primary, "cuDevicePrimaryCtxRelease_v2");
  need(all.get_total_memory, "cuDeviceTotalMem_v2");
  need(all.get_memory_info, "cuMemGetInfo_v2");
  need(all.get_capture_info, "cuStreamGetCaptureInfo_v2");
  need(all.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  need(all.create_user_object, "cuUserObjectCreate");
  need(all.release_user_object, "cuUserObjectRelease");
  need(all.retain_user_object, "cuGraphRetainUserObject");
  need(all.get_page_size, "cuMemGetAllocationGranularity");
  need(all.reserve_addresses, "cuMemAddressReserve");
  need(all.free_addresses, "cuMemAddressFree");
  need(all.create_memory, "cuMemCreate");
  need(all.release_memory, "cuMemRelease");
  need(all.map, "cuMemMap");
  need(all.unmap, "cuMemUnmap");
  need(all.set_access, "cuMemSetAccess");
  need(all.allocate, "cuMemAlloc_v2");
  need(all.free, "cuMemFree_v2");
  need(all.fill, "cuMemsetD8Async");
  need(all.copy, "cuMemcpyAsync");
  need(all.synchronize, "cuStreamSynchronize");

  library = load_cliffless();
  if (library == nullptr) {
    all.failure = dlerror();
    return;
  }
  need(all.last_error, "cliffless_last_error");
  need(all.create_context, "cliffless_context_create");
  need(all.destroy_context, "cliffless_context_destroy");
  need(all.gemm, "cliffless_gemm");
  need(all.compare_gemm, "cliffless_compare_gemm");
  need(all.transpose, "cliffless_transpose");
  need(all.plan_transpose, "cliffless_plan_transpose");
  need(all.linalg, "cliffless_linalg");
  need(all.plan_linalg, "cliffless_plan_linalg");
  need(all.measure, "cliffless_measure");
  need(all.describe_profile, "cliffless_describe_profile");
}

}  // namespace

const Libraries& libraries() {
  // Never destroyed: programs call cuBLAS while they exit, too.
  static const Libraries* const loaded = [] {
    auto* all = new Libraries();
    load(*all);
    return all;
  }();
  return *loaded;
}

}  // namespace cliffless::dropin
