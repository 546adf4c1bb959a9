// The functions that stand in for the vendors'. The compiler checks their parameters against
// NVIDIA's headers.
#include "exports.hpp"

#include <tuple>

#include "readers.hpp"
#include "route.hpp"
#include "solver_readers.hpp"

// Toolkits before 12.5 do not declare these.
// NOLINTBEGIN(readability-redundant-declaration,readability-identifier-naming,bugprone-macro-parentheses)
#define GROUPS                                                                                \
  cublasHandle_t, const cublasOperation_t*, const cublasOperation_t*, const int*, const int*, \
      const int*
#define DECLARE_GROUPED(name, T)                                                                 \
  extern "C" cublasStatus_t name(GROUPS, const T*, const T* const*, const int*, const T* const*, \
                                 const int*, const T*, T* const*, const int*, int, const int*)
DECLARE_GROUPED(cublasSgemmGroupedBatched, float);
DECLARE_GROUPED(cublasDgemmGroupedBatched, double);
extern "C" cublasStatus_t cublasGemmGroupedBatchedEx(GROUPS, const void*, const void* const*,
                                                     cudaDataType, const int*, const void* const*,
                                                     cudaDataType, const int*, const void*,
                                                     void* const*, cudaDataType, const int*, int,
                                                     const int*, cublasComputeType_t);
// NOLINTEND(readability-redundant-declaration,readability-identifier-naming,bugprone-macro-parentheses)

namespace cliffless::dropin {
namespace {

/// In every signature of a product, C is the last pointer.
template <class... Arguments>
constexpr std::size_t output_index() {
  constexpr std::array is_pointer = {std::is_pointer_v<Arguments>...};
  std::size_t i = is_pointer.size() - 1;
  while (!is_pointer[i]) --i;
  return i;
}

/// Inside, every status travels as one of cuBLAS's. All have 0 for success.
template <std::size_t entry>
using StatusOf =
    std::tuple_element_t<static_cast<std::size_t>(vendor_of(entry)),
                         std::tuple<cublasStatus_t, cublasStatus_t, cusolverStatus_t, MagmaInt>>;

template <std::size_t entry, class... Arguments>
cublasStatus_t pass_on(const Binding& library, Arguments... arguments) {
  return reinterpret_cast<cublasStatus_t (*)(Arguments...)>(library.entries[entry])(arguments...);
}

template <std::size_t entry, auto read>
struct Solver;

template <std::size_t entry, class... Arguments, Call (*read)(Arguments...)>
struct Solver<entry, read> {
  static cublasStatus_t call(const LibraryOf<entry>& library, Arguments... arguments) {
    Call call = read(arguments...);
    call.shape.entry = entry;
    const auto forward = [&](const void* c) {
      return pass_on<entry>(library, replaced(arguments, call.c, c)...);
    };
    return route(call, library, std::cref(forward));
  }

 private:
  template <class Argument>
  static Argument replaced(Argument argument, const void* from, const void* by) {
    if constexpr (std::is_pointer_v<Argument>) {
      if (static_cast<const void*>(argument) == from)
        return static_cast<Argument>(const_cast<void*>(by));
    }
    return argument;
  }
};

template <std::size_t entry, auto read>
struct Product;

template <std::size_t entry, class... Arguments, Call (*read)(Arguments...)>
struct Product<entry, read> {
  static cublasStatus_t call(const Cublas& cublas, Arguments... arguments) {
    const auto forward = [&](const void* c) {
      std::tuple changed{std::cref(cublas), arguments...};
      auto& output = std::get<1 + output_index<Arguments...>()>(changed);
      output = static_cast<std::remove_reference_t<decltype(output)>>(const_cast<void*>(c));
      return std::apply(pass_on<entry, Arguments...>, changed);
    };
    Call call = read(arguments...);
    call.shape.entry = entry;
    return route(call, cublas, std::cref(forward));
  }
};

template <std::size_t entry>
cublasStatus_t matmul(const CublasLt& lt, cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                      const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                      const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                      const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                      cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm,
                      void* workspace, std::size_t workspace_bytes, cudaStream_t stream) {
  const auto forward = [&](const void* out) {
    return pass_on<entry>(lt, handle, operation, alpha, a, a_layout, b, b_layout, beta,
                          c == d ? out : c, c_layout, const_cast<void*>(out), d_layout, algorithm,
                          workspace, workspace_bytes, stream);
  };
  const MatmulArguments arguments{handle,       operation,
                                  alpha,        beta,
                                  {a, b, c, d}, {a_layout, b_layout, c_layout, d_layout},
                                  algorithm,    {static_cast<char*>(workspace), workspace_bytes},
                                  stream};
  return route(arguments, lt, std::cref(forward));
}

/// It also takes the handle's workspace away.
template <std::size_t entry>
cublasStatus_t set_stream(const Cublas& cublas, cublasHandle_t handle, cudaStream_t stream) {
  const auto call = [&] { return pass_on<entry>(cublas, handle, stream); };
  return route_workspace(handle, {}, cublas, std::cref(call));
}

template <std::size_t entry>
cublasStatus_t set_workspace(const Cublas& cublas, cublasHandle_t handle, void* workspace,
                             std::size_t bytes) {
  const auto call = [&] { return pass_on<entry>(cublas, handle, workspace, bytes); };
  return route_workspace(handle, {static_cast<char*>(workspace), bytes}, cublas, std::cref(call));
}

template <std::size_t entry>
cublasStatus_t destroy(const Cublas& cublas, cublasHandle_t handle) {
  const auto call = [&] { return pass_on<entry>(cublas, handle); };
  return route_destruction(handle, std::cref(call));
}

template <std::size_t entry>
cublasStatus_t destroy_lt(const CublasLt& lt, cublasLtHandle_t handle) {
  const auto call = [&] { return pass_on<entry>(lt, handle); };
  return route_destruction(handle, std::cref(call));
}

template <std::size_t entry>
cublasStatus_t destroy_solver(const Cusolver& cusolver, cusolverDnHandle_t handle) {
  const auto call = [&] { return pass_on<entry>(cusolver, handle); };
  return route_destruction(handle, std::cref(call));
}

template <std::size_t entry>
cublasStatus_t set_sorting(const Cusolver& cusolver, syevjInfo_t settings, int sorts) {
  if (sorts == 0) wants_unsorted_eigenvalues = true;
  return pass_on<entry>(cusolver, settings, sorts);
}

template <std::size_t entry, class Signature>
struct Counted;

template <std::size_t entry, class... Arguments>
struct Counted<entry, cublasStatus_t(Arguments...)> {
  static cublasStatus_t call(const LibraryOf<entry>& library, Arguments... arguments) {
    overhear(entry, library);
    return pass_on<entry>(library, arguments...);
  }
};

template <auto function>
struct StandIn;

template <class Library, class... Arguments,
          cublasStatus_t (*function)(const Library&, Arguments...)>
struct StandIn<function> {
  template <std::size_t i>
  using Parameter = std::tuple_element_t<i, std::tuple<Arguments...>>;

  static cublasStatus_t linked(const void* caller, Arguments... arguments) {
    return call(library_for<Library>(caller), arguments...);
  }

  static cublasStatus_t looked_up(Arguments... arguments) {
    return call(looked_up_library<Library>(), arguments...);
  }

 private:
  static cublasStatus_t call(const Library* library, Arguments... arguments) {
    return library != nullptr ? function(*library, arguments...) : CUBLAS_STATUS_NOT_INITIALIZED;
  }
};

}  // namespace

#define PRODUCT(name, count, T, Int, reader) \
  StandIn<Product<entry_named(#name), Readers<T, Int>::reader>::call>
#define SOLVER(name, count, T, Int, reader) \
  StandIn<Solver<entry_named(#name), SolverReaders<T, Int>::reader>::call>
#define SINGULAR(name, count, function) StandIn<function<entry_named(#name)>>
#define COUNTED(name, count) StandIn<Counted<entry_named(#name), decltype(::name)>::call>

void* stand_in_for_lookups(std::size_t entry) {
#define ADDRESS(KIND, ...) reinterpret_cast<void*>(KIND(__VA_ARGS__)::looked_up),
#define ADDRESS_OF_PRODUCT(...) ADDRESS(PRODUCT, __VA_ARGS__)
#define ADDRESS_OF_SOLVER(...) ADDRESS(SOLVER, __VA_ARGS__)
#define ADDRESS_OF_SINGULAR(...) ADDRESS(SINGULAR, __VA_ARGS__)
#define ADDRESS_OF_COUNTED(...) ADDRESS(COUNTED, __VA_ARGS__)
  return std::array<void*, entry_names.size()>{
      CLIFFLESS_ENTRIES(ADDRESS_OF_PRODUCT) CLIFFLESS_SOLVERS(ADDRESS_OF_SOLVER)
          CLIFFLESS_SINGULAR(ADDRESS_OF_SINGULAR) CLIFFLESS_COUNTED(ADDRESS_OF_COUNTED)}[entry];
}

#define UP_TO_1(F, ...) F(0, __VA_ARGS__)
#define UP_TO_2(F, ...) UP_TO_1(F, __VA_ARGS__), F(1, __VA_ARGS__)
#define UP_TO_3(F, ...) UP_TO_2(F, __VA_ARGS__), F(2, __VA_ARGS__)
#define UP_TO_5(F, ...) UP_TO_3(F, __VA_ARGS__), F(3, __VA_ARGS__), F(4, __VA_ARGS__)
#define UP_TO_7(F, ...) UP_TO_5(F, __VA_ARGS__), F(5, __VA_ARGS__), F(6, __VA_ARGS__)
#define UP_TO_8(F, ...) UP_TO_7(F, __VA_ARGS__), F(7, __VA_ARGS__)
#define UP_TO_9(F, ...) UP_TO_8(F, __VA_ARGS__), F(8, __VA_ARGS__)
#define UP_TO_10(F, ...) UP_TO_9(F, __VA_ARGS__), F(9, __VA_ARGS__)
#define UP_TO_11(F, ...) UP_TO_10(F, __VA_ARGS__), F(10, __VA_ARGS__)
#define UP_TO_12(F, ...) UP_TO_11(F, __VA_ARGS__), F(11, __VA_ARGS__)
#define UP_TO_13(F, ...) UP_TO_12(F, __VA_ARGS__), F(12, __VA_ARGS__)
#define UP_TO_14(F, ...) UP_TO_13(F, __VA_ARGS__), F(13, __VA_ARGS__)
#define UP_TO_15(F, ...) UP_TO_14(F, __VA_ARGS__), F(14, __VA_ARGS__)
#define UP_TO_16(F, ...) UP_TO_15(F, __VA_ARGS__), F(15, __VA_ARGS__)
#define UP_TO_17(F, ...) UP_TO_16(F, __VA_ARGS__), F(16, __VA_ARGS__)
#define UP_TO_18(F, ...) UP_TO_17(F, __VA_ARGS__), F(17, __VA_ARGS__)
#define UP_TO_19(F, ...) UP_TO_18(F, __VA_ARGS__), F(18, __VA_ARGS__)
#define UP_TO_20(F, ...) UP_TO_19(F, __VA_ARGS__), F(19, __VA_ARGS__)
#define UP_TO_21(F, ...) UP_TO_20(F, __VA_ARGS__), F(20, __VA_ARGS__)
#define UP_TO_23(F, ...) UP_TO_21(F, __VA_ARGS__), F(21, __VA_ARGS__), F(22, __VA_ARGS__)

#define PARAMETER(i, KIND, ...) KIND(__VA_ARGS__)::Parameter<i> argument_##i
#define ARGUMENT(i, ...) argument_##i
#define EXPORT(KIND, name, count, ...)                                                        \
  extern "C" CLIFFLESS_API StatusOf<entry_named(#name)> name(                                 \
      UP_TO_##count(PARAMETER, KIND, name, count __VA_OPT__(, ) __VA_ARGS__)) {               \
    return static_cast<StatusOf<entry_named(#name)>>(                                         \
        KIND(name, count __VA_OPT__(, ) __VA_ARGS__)::linked(__builtin_return_address(0),     \
                                                             UP_TO_##count(ARGUMENT, name))); \
  }
#define EXPORT_PRODUCT(...) EXPORT(PRODUCT, __VA_ARGS__)
#define EXPORT_SOLVER(...) EXPORT(SOLVER, __VA_ARGS__)
#define EXPORT_SINGULAR(...) EXPORT(SINGULAR, __VA_ARGS__)
#define EXPORT_COUNTED(...) EXPORT(COUNTED, __VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CLIFFLESS_ENTRIES(EXPORT_PRODUCT)
CLIFFLESS_SOLVERS(EXPORT_SOLVER)
CLIFFLESS_SINGULAR(EXPORT_SINGULAR)
CLIFFLESS_COUNTED(EXPORT_COUNTED)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace cliffless::dropin
