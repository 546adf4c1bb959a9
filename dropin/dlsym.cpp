// Reaches the programs that load cuBLAS by path and look its functions up.
#include "binding.hpp"
#include "cliffless/cliffless.h"
#include "loader.hpp"

namespace {

/// Calls nothing: a sanitizer or an allocator may be asking, in order to start.
bool begins_with_cublas(const char* name) {
  return name[0] == 'c' && name[1] == 'u' && name[2] == 'b' && name[3] == 'l' && name[4] == 'a' &&
         name[5] == 's';
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" CLIFFLESS_API void* dlsym(void* library, const char* name) noexcept {
  using namespace cliffless::dropin;
  if (library != RTLD_NEXT && begins_with_cublas(name)) {
    if (const std::size_t entry = entry_named(name); entry < entry_names.size())
      return look_up(library, entry, __builtin_return_address(0));
  }
  // This must be a tail call: the return address says where RTLD_NEXT and RTLD_DEFAULT search.
  return real_dlsym()(library, name);
}
