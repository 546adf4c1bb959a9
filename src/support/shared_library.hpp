#pragma once

#include <dlfcn.h>

namespace cliffless {

/// A library that is loaded at run time, so that programs start on a machine without it. A copy
/// that the process already has is the one used. It is never closed.
class SharedLibrary {
 public:
  /// Becomes a pointer to any function.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  explicit SharedLibrary(const char* file)
      : handle_(dlopen(file, RTLD_LAZY | RTLD_LOCAL)), had_all_(handle_ != nullptr) {}

  Symbol operator[](const char* name) {
    void* address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    had_all_ = had_all_ && address != nullptr;
    return {address};
  }

  /// Whether it is there, with every symbol asked for so far.
  [[nodiscard]] bool had_all() const { return had_all_; }

 private:
  void* handle_;
  bool had_all_;
};

}  // namespace cliffless
