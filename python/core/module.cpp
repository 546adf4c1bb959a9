// cliffless._core, which _core.pyi describes. The package's Python code is its only caller.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "array.hpp"
#include "cliffless/measure.hpp"
#include "cliffless/powmod.hpp"
#include "fuse.hpp"
#include "gil.hpp"
#include "linalg.hpp"
#include "matrices.hpp"
#include "modular.hpp"

namespace cliffless::python {
namespace {

using namespace nb::literals;

/// Gives nothing if a GPU's stream cannot time the work.
std::optional<Timing> time_calls(const nb::callable& run, const nb::callable& prepare,
                                 const std::optional<nb::callable>& check, std::size_t bytes,
                                 std::int64_t copies, bool hot, bool wait, double seconds,
                                 int device, std::uintptr_t stream) {
  MeasureOptions options{.prepare = [&] { call_python(prepare); },
                         .bytes = bytes,
                         .copies = copies,
                         .hot = hot,
                         .wait = wait,
                         .seconds = seconds};
  if (check) {
    const auto is_right = [&] {
      const nb::object verdict = (*check)();
      if (verdict.is_none())
        throw nb::type_error("check returned None, not whether the result is right");
      return static_cast<bool>(nb::bool_(verdict));
    };
    options.check = [is_right] { return call_python(is_right); };
  }
  const auto work = [&](std::int64_t copy) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    call_python(run, copy);
  };
  try {
    return measure(context_of(device, stream), work, options);
  } catch (const Error& error) {
    if (error.status() != Status::invalid_argument || device == on_host || wait) throw;
    return std::nullopt;
  }
}

void translate(const std::exception_ptr& thrown, void* general_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    auto* type = static_cast<PyObject*>(general_type);
    if (error.status() == Status::invalid_argument) type = PyExc_ValueError;
    if (error.status() == Status::out_of_memory) type = PyExc_MemoryError;
    PyErr_SetString(type, error.what());
  }
}

void define(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread's arrays rightly outlive Python
  PyObject* error = PyErr_NewExceptionWithDoc(
      "cliffless.Error", "A GPU is absent or has failed, or measured work gave a wrong result.",
      PyExc_RuntimeError, nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(translate, error);
  module.attr("MAX_MODULUS_LIMBS") = max_modulus_limbs;
  module.attr("MAX_LIMBS") = max_limbs;

  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::object, const nb::capsule&, nb::str>())
      .def(nb::init<const nb::capsule&, nb::str>())
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("dtype", &Array::dtype)
      .def_prop_ro("itemsize", &Array::element_bytes)
      .def_prop_ro("is_read_only", &Array::is_read_only)
      .def_prop_ro("is_complex", &Array::is_complex)
      .def_prop_ro("is_conjugated", &Array::is_conjugated)
      .def_prop_ro("is_copy", &Array::is_copy)
      .def_prop_ro("address",
                   [](const Array& x) { return reinterpret_cast<std::uintptr_t>(x.data()); })
      .def_prop_ro("shape", [](const Array& x) { return as_tuple(x.counts()); })
      .def("conjugate", &Array::conjugate)
      .def("stride", [](const Array& x, std::size_t axis) {
        if (axis >= x.axes().size()) throw nb::index_error();
        return x.axes()[axis].stride;
      });

  nb::class_<Timing>(module, "Timing")
      .def_ro("seconds", &Timing::seconds)
      .def_ro("spread", &Timing::spread)
      .def_ro("samples", &Timing::samples)
      .def_ro("unchecked", &Timing::unchecked)
      .def_ro("launch_bound", &Timing::launch_bound)
      .def_ro("noisy", &Timing::noisy)
      .def_ro("from_cache", &Timing::from_cache)
      .def_ro("host_time", &Timing::host_time)
      .def("warnings", &Timing::warnings);

  define_fusion(module);
  module.def("product_shape", product_shape);
  module.def("multiply", multiply);
  module.def("transposed_shape", transposed_shape);
  module.def("transpose", transpose);
  module.def("permute", python::permute);
  module.def("copy", copy);
  module.def("require_one_device", require_one_device);
  module.def("linalg", run_linalg);
  module.def("modular", run_modular, "operation"_a, "operands"_a, "offsets"_a.none(), "is_secret"_a,
             "is_signed"_a, "has_status"_a, "device"_a, "stream"_a);
  module.def("time_calls", time_calls, "run"_a, "prepare"_a, "check"_a.none(), "nbytes"_a,
             "copies"_a, "hot"_a, "wait"_a, "seconds"_a, "device"_a, "stream"_a);
  module.def("version", cliffless_version);
  module.def("cuda_device_count", cuda_device_count, nb::call_guard<WithoutGil>());
  module.def(
      "current_device", [] { return Context::cuda().device(); }, nb::call_guard<WithoutGil>());
  module.def("cpu_threads", [] { return Context::cpu().threads(); });
}

}  // namespace
}  // namespace cliffless::python

NB_MODULE(_core, module) { cliffless::python::define(module); }
