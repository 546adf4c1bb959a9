// Reaches the programs that load cuBLAS or cuSOLVER by path and look its functions up.
#include "binding.hpp"
#include "cliffless/cliffless.h"
#include "loader.hpp"

namespace {

/// Calls nothing: a sanitizer or an allocator may be asking, in order to start.
bool begins_with(const char* name, const char* start) {
  for (; *start != '\0'; ++name, ++start) {
    if (*name != *start) return false;
  }
  return true;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" CLIFFLESS_API void* dlsym(void* library, const char* name) noexcept {
  using namespace cliffless::dropin;
  if (library != RTLD_NEXT && (begins_with(name, "cublas") || begins_with(name, "cusolverDn") ||
                               begins_with(name, "magma_"))) {
    if (const std::size_t entry = entry_named(name); entry < entry_names.size())
      return look_up(library, entry, __builtin_return_address(0));
  }
  // This must be a tail call: the return address says where RTLD_NEXT and RTLD_DEFAULT search.
  return real_dlsym()(library, name);
}
