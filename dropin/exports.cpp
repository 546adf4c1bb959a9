// The functions that stand in for cuBLAS's. Their parameters are those of their readers, which the
// compiler so checks against cuBLAS's header.
#include "exports.hpp"

#include <tuple>

#include "readers.hpp"
#include "route.hpp"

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

template <std::size_t entry, class... Arguments>
cublasStatus_t pass_on(const Cublas& cublas, Arguments... arguments) {
  return reinterpret_cast<cublasStatus_t (*)(Arguments...)>(cublas.entries[entry])(arguments...);
}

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

template <auto function>
struct StandIn;

template <class... Arguments, cublasStatus_t (*function)(const Cublas&, Arguments...)>
struct StandIn<function> {
  template <std::size_t i>
  using Parameter = std::tuple_element_t<i, std::tuple<Arguments...>>;

  static cublasStatus_t call(const Cublas* cublas, Arguments... arguments) {
    return cublas != nullptr ? function(*cublas, arguments...) : CUBLAS_STATUS_NOT_INITIALIZED;
  }

  static cublasStatus_t looked_up(Arguments... arguments) {
    return call(looked_up_cublas(), arguments...);
  }
};

}  // namespace

#define PRODUCT(name, T, Int, reader) \
  StandIn<Product<entry_named(#name), Readers<T, Int>::reader>::call>
#define OVERHEARD(name, function) StandIn<function<entry_named(#name)>>

void* stand_in_for_lookups(std::size_t entry) {
#define ADDRESS(KIND, name, count, ...) reinterpret_cast<void*>(KIND(name, __VA_ARGS__)::looked_up),
#define ADDRESS_OF_PRODUCT(...) ADDRESS(PRODUCT, __VA_ARGS__)
#define ADDRESS_OF_OVERHEARD(...) ADDRESS(OVERHEARD, __VA_ARGS__)
  return std::array{CLIFFLESS_ENTRIES(ADDRESS_OF_PRODUCT)
                        CLIFFLESS_OVERHEARD(ADDRESS_OF_OVERHEARD)}[entry];
}

#define UP_TO_1(F, ...) F(0, __VA_ARGS__)
#define UP_TO_2(F, ...) UP_TO_1(F, __VA_ARGS__), F(1, __VA_ARGS__)
#define UP_TO_3(F, ...) UP_TO_2(F, __VA_ARGS__), F(2, __VA_ARGS__)
// clang-format off
#define UP_TO_12(F, ...) \
  UP_TO_3(F, __VA_ARGS__), F(3, __VA_ARGS__), \
  F(4, __VA_ARGS__), F(5, __VA_ARGS__), F(6, __VA_ARGS__), F(7, __VA_ARGS__), \
  F(8, __VA_ARGS__), F(9, __VA_ARGS__), F(10, __VA_ARGS__), F(11, __VA_ARGS__)
// clang-format on
#define UP_TO_13(F, ...) UP_TO_12(F, __VA_ARGS__), F(12, __VA_ARGS__)
#define UP_TO_14(F, ...) UP_TO_13(F, __VA_ARGS__), F(13, __VA_ARGS__)
#define UP_TO_15(F, ...) UP_TO_14(F, __VA_ARGS__), F(14, __VA_ARGS__)
#define UP_TO_16(F, ...) UP_TO_15(F, __VA_ARGS__), F(15, __VA_ARGS__)
#define UP_TO_18(F, ...) UP_TO_16(F, __VA_ARGS__), F(16, __VA_ARGS__), F(17, __VA_ARGS__)
#define UP_TO_19(F, ...) UP_TO_18(F, __VA_ARGS__), F(18, __VA_ARGS__)
#define UP_TO_20(F, ...) UP_TO_19(F, __VA_ARGS__), F(19, __VA_ARGS__)
#define UP_TO_21(F, ...) UP_TO_20(F, __VA_ARGS__), F(20, __VA_ARGS__)
#define UP_TO_23(F, ...) UP_TO_21(F, __VA_ARGS__), F(21, __VA_ARGS__), F(22, __VA_ARGS__)

#define PARAMETER(i, KIND, ...) KIND(__VA_ARGS__)::Parameter<i> argument_##i
#define ARGUMENT(i, ...) argument_##i
#define EXPORT(KIND, name, count, ...)                                            \
  extern "C" CLIFFLESS_API cublasStatus_t name(                                   \
      UP_TO_##count(PARAMETER, KIND, name, __VA_ARGS__)) {                        \
    return KIND(name, __VA_ARGS__)::call(cublas_for(__builtin_return_address(0)), \
                                         UP_TO_##count(ARGUMENT, name));          \
  }
#define EXPORT_PRODUCT(...) EXPORT(PRODUCT, __VA_ARGS__)
#define EXPORT_OVERHEARD(...) EXPORT(OVERHEARD, __VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CLIFFLESS_ENTRIES(EXPORT_PRODUCT)
CLIFFLESS_OVERHEARD(EXPORT_OVERHEARD)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace cliffless::dropin
