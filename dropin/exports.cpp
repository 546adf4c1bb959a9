// The functions that stand in for cuBLAS's. Their parameters are those of their readers, which the
// compiler so checks against cuBLAS's header.
#include "exports.hpp"

#include <tuple>

#include "readers.hpp"
#include "route.hpp"

namespace cliffless::dropin {
namespace {

template <std::size_t entry, auto read>
struct StandIn;

template <std::size_t entry, class... Arguments, Call (*read)(Arguments...)>
struct StandIn<entry, read> {
  template <std::size_t i>
  using Parameter = std::tuple_element_t<i, std::tuple<Arguments...>>;

  static cublasStatus_t call(const Cublas* cublas, Arguments... arguments) {
    if (cublas == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
    const auto forward = [&](const void* c) {
      std::tuple changed{arguments...};
      std::get<output>(changed) = static_cast<Parameter<output>>(const_cast<void*>(c));
      return std::apply(reinterpret_cast<cublasStatus_t (*)(Arguments...)>(cublas->entries[entry]),
                        changed);
    };
    Call call = read(arguments...);
    call.shape.entry = entry;
    return route(call, *cublas, std::cref(forward));
  }

  static cublasStatus_t looked_up(Arguments... arguments) {
    return call(looked_up_cublas(), arguments...);
  }

  /// In every signature, C is the last pointer.
  static constexpr std::size_t output = [] {
    constexpr std::array is_pointer = {std::is_pointer_v<Arguments>...};
    std::size_t i = is_pointer.size() - 1;
    while (!is_pointer[i]) --i;
    return i;
  }();
};

}  // namespace

#define STAND_IN(name, T, Int, reader) StandIn<entry_named(#name), Readers<T, Int>::reader>

void* stand_in_for_lookups(std::size_t entry) {
#define ADDRESS(name, count, ...) reinterpret_cast<void*>(STAND_IN(name, __VA_ARGS__)::looked_up),
  return std::array{CLIFFLESS_ENTRIES(ADDRESS)}[entry];
}

// clang-format off
#define UP_TO_12(F, ...) \
  F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__), \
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

#define PARAMETER(i, ...) STAND_IN(__VA_ARGS__)::Parameter<i> argument_##i
#define ARGUMENT(i, ...) argument_##i
#define EXPORT(name, count, ...)                                                              \
  extern "C" CLIFFLESS_API cublasStatus_t name(UP_TO_##count(PARAMETER, name, __VA_ARGS__)) { \
    return STAND_IN(name, __VA_ARGS__)::call(cublas_for(__builtin_return_address(0)),         \
                                             UP_TO_##count(ARGUMENT, name));                  \
  }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
CLIFFLESS_ENTRIES(EXPORT)

}  // namespace cliffless::dropin
