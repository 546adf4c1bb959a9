// While Python shuts down, it ends any other thread that asks for the GIL, by unwinding its stack.
// That would abort the process at our first noexcept function, so such a thread stops here instead.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace cliffless::python {

/// For all that takes the GIL or runs Python code, which may hand it over at any time.
template <class Function, class... Arguments>
auto call_python(const Function& function, const Arguments&... arguments) {
  try {
    return function(arguments...);
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { call_python(PyEval_RestoreThread, thread_); }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

}  // namespace cliffless::python
