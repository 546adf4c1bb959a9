#include "api/operands.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "api/view_checks.hpp"
#include "support/fail.hpp"

namespace cliffless::api {
namespace {

std::int64_t batch_count(const cliffless_view& view, int d) {
  return d < view.batch_dims ? view.batch_count[d] : 1;
}

std::int64_t batch_stride(const cliffless_view& view, int d) {
  return batch_count(view, d) > 1 ? view.batch_stride[d] : 0;
}

}  // namespace

void check_input_fits(const cliffless_view& input, std::string_view name,
                      const cliffless_view& output, std::string_view output_name) {
  if (input.type != output.type) {
    refuse("{}.type is {}, but {}.type is {}", name, name_of(static_cast<Type>(input.type)),
           output_name, name_of(static_cast<Type>(output.type)));
  }
  for (int d = 0; d < input.batch_dims; ++d) {
    if (input.batch_count[d] != 1 && input.batch_count[d] != batch_count(output, d)) {
      refuse("{}.batch_count[{}] is {}, but {}'s is {}: it must be the same, or 1", name, d,
             input.batch_count[d], output_name, batch_count(output, d));
    }
  }
}

Operand operand_of(const cliffless_view& view, const char* name) {
  const bool indirect = (view.flags & CLIFFLESS_VIEW_INDIRECT) != 0;
  const std::uintptr_t multiple = indirect ? std::max(view.alignment, least_alignment(view))
                                           : reinterpret_cast<std::uintptr_t>(view.data);
  return {.data = view.data,
          .indirect = indirect,
          .alignment = 1 << std::countr_zero(multiple | 16U),
          .row_stride = view.rows > 1 ? view.row_stride : 0,
          .col_stride = view.cols > 1 ? view.col_stride : 0,
          .name = name};
}

Coefficient coefficient_of(const cliffless_scalar& scalar, std::string_view name, Type type) {
  const Type accumulator = traits_of(type).accumulator;
  if (scalar.imaginary != 0) {
    refuse("{}.imaginary is {}, but {} is real", name, scalar.imaginary, name_of(type));
  }
  if (scalar.pointer == nullptr) {
    // Rounded here, so that everyone agrees on whether it is zero.
    return {.value = accumulator == Type::f64 ? scalar.value : static_cast<float>(scalar.value)};
  }
  if (scalar.pointer_type != static_cast<int>(accumulator)) {
    refuse("{}.pointer_type is {}, but {} operands take a pointer to {}", name,
           name_of(static_cast<Type>(scalar.pointer_type)), name_of(type), name_of(accumulator));
  }
  if (reinterpret_cast<std::uintptr_t>(scalar.pointer) % size_of(accumulator) != 0) {
    refuse("{}.pointer is {}, which is not aligned to {} bytes", name, scalar.pointer,
           size_of(accumulator));
  }
  return {.pointer = scalar.pointer};
}

Batch merge_batch(std::initializer_list<Source> sources) {
  const cliffless_view& output = *std::rbegin(sources)->view;
  std::array<int, max_batch_dims> order = {0, 1, 2, 3};
  std::ranges::sort(order, {}, [&](int d) { return std::abs(batch_stride(output, d)); });

  Batch batch;
  for (const int d : order) {
    const std::int64_t count = batch_count(output, d);
    if (count == 1) continue;
    const int last = batch.dims - 1;
    const auto stride = [d](const Source& source) {
      return source.operand->data != nullptr ? batch_stride(*source.view, d) : 0;
    };
    const auto continues = [&](const Source& source) {
      return stride(source) == source.operand->batch_stride[last] * batch.count[last];
    };
    if (last >= 0 && std::ranges::all_of(sources, continues)) {
      batch.count[last] *= count;
    } else {
      for (const Source& source : sources)
        source.operand->batch_stride[batch.dims] = stride(source);
      batch.count[batch.dims++] = count;
    }
    batch.total *= count;
  }
  return batch;
}

}  // namespace cliffless::api
