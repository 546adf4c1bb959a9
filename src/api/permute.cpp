#include "cliffless/permute.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <span>

#include "api/dispatch.hpp"
#include "api/transpose_problem.hpp"

namespace cliffless::api {
namespace {

/// A kernel keeps an offset in 48 bits.
constexpr double most_bytes = 0x1p47;

/// Returns whether it has elements.
bool check_tensor(const cliffless_tensor& x, const char* name) {
  if (x.element_bytes < 1 || x.element_bytes > 16)
    refuse("{}.element_bytes is {}, but must be 1 to 16", name, x.element_bytes);
  if (x.rank < 0 || x.rank > CLIFFLESS_MAX_RANK)
    refuse("{}.rank is {}, but must be 0 to {}", name, x.rank, int{CLIFFLESS_MAX_RANK});
  double elements = 1, span = 1;
  for (int axis = 0; axis < x.rank; ++axis) {
    const auto extent = static_cast<double>(x.extents[axis]);
    if (extent < 0) refuse("{}.extents[{}] is {}", name, axis, x.extents[axis]);
    elements *= extent;
    span += (extent - 1) * std::abs(static_cast<double>(x.strides[axis]));
  }
  if (std::count(x.extents, x.extents + x.rank, 0) > 0) return false;
  if (std::max(elements, span) * x.element_bytes >= most_bytes)
    refuse("{} reaches past 2^47 bytes", name);
  required(static_cast<const char*>(x.data), fmt::format("{}.data", name));
  return true;
}

void check_axes(const cliffless_tensor& in, const std::int32_t* axes, const cliffless_tensor& out) {
  if (in.rank != out.rank) refuse("in.rank is {}, but out.rank is {}", in.rank, out.rank);
  if (in.element_bytes != out.element_bytes)
    refuse("in.element_bytes is {}, but out.element_bytes is {}", in.element_bytes,
           out.element_bytes);
  if (in.rank > 0) required(axes, "axes");
  std::bitset<CLIFFLESS_MAX_RANK> seen;
  for (int i = 0; i < in.rank; ++i) {
    if (axes[i] < 0 || axes[i] >= in.rank || seen[axes[i]])
      refuse("axes[{}] is {}, but axes must have each of 0 to {} once", i, axes[i], in.rank - 1);
    seen.set(axes[i]);
    if (out.extents[i] != in.extents[axes[i]])
      refuse("out.extents[{}] is {}, but in.extents[{}] is {}", i, out.extents[i], axes[i],
             in.extents[axes[i]]);
  }
}

/// An element's bytes are one more axis, so that one rule widens words and narrows them.
PermuteProblem in_bytes(const cliffless_tensor& in, const std::int32_t* axes,
                        const cliffless_tensor& out) {
  PermuteProblem problem{.in = static_cast<const char*>(in.data),
                         .out = static_cast<char*>(const_cast<void*>(out.data))};
  std::vector<PermutedAxis> all;
  all.reserve(in.rank);
  for (int i = 0; i < in.rank; ++i) {
    if (out.extents[i] == 1) continue;
    PermutedAxis& axis = all.emplace_back(PermutedAxis{
        out.extents[i], in.strides[axes[i]] * in.element_bytes, out.strides[i] * in.element_bytes});
    if (axis.out >= 0) continue;
    problem.in += (axis.extent - 1) * axis.in;
    problem.out += (axis.extent - 1) * axis.out;
    axis = {axis.extent, -axis.in, -axis.out};
  }
  std::ranges::sort(all, {}, &PermutedAxis::out);

  problem.axes.reserve(all.size() + 1);
  problem.axes.push_back({problem.end = in.element_bytes, 1, 1});
  std::int64_t written = in.element_bytes;
  for (const PermutedAxis& axis : all) {
    if (axis.out < written) refuse("out.strides may give two elements one address");
    written += (axis.extent - 1) * axis.out;
    (axis.in < 0 ? problem.lowest : problem.end) += (axis.extent - 1) * axis.in;
    PermutedAxis& inner = problem.axes.back();
    if (axis.in == inner.extent * inner.in && axis.out == inner.extent * inner.out) {
      inner.extent *= axis.extent;
    } else {
      problem.axes.push_back(axis);
    }
  }
  if (std::less<const char*>()(problem.in + problem.lowest, problem.out + written) &&
      std::less<const char*>()(problem.out, problem.in + problem.end))
    refuse("the spans of in and out overlap");
  return problem;
}

void widen(PermuteProblem& problem) {
  PermutedAxis& bytes = problem.axes.front();
  std::uint64_t bits = 16 | bytes.extent | reinterpret_cast<std::uintptr_t>(problem.in) |
                       reinterpret_cast<std::uintptr_t>(problem.out);
  for (const PermutedAxis& axis : std::span(problem.axes).subspan(1)) bits |= axis.in | axis.out;
  const int word = problem.word_bytes = 1 << std::countr_zero(bits);
  bytes = {bytes.extent / word, word, word};
  if (bytes.extent == 1) problem.axes.erase(problem.axes.begin());
}

std::optional<TransposeProblem> as_transposition(const PermuteProblem& problem) {
  const auto& axes = problem.axes;
  const int word = problem.word_bytes;
  if (axes.size() < 2 || axes.size() > 3 || axes[0].out != word || axes[1].in != word) return {};
  const PermutedAxis batch = axes.size() == 3 ? axes[2] : PermutedAxis{1, INT64_MAX, 0};
  if (batch.in < axes[0].extent * axes[0].in) return {};
  const auto view = [&](const void* data, std::int64_t PermutedAxis::* stride) {
    const cliffless_view matrix = cliffless_strided(
        static_cast<cliffless_type>(CLIFFLESS_BYTES1 - 1 + word), data, axes[0].extent,
        axes[1].extent, axes[0].*stride / word, axes[1].*stride / word);
    return batch.extent > 1 ? cliffless_batched(matrix, batch.extent, batch.*stride / word)
                            : matrix;
  };
  return make_transpose_problem(cliffless_transposed(view(problem.in, &PermutedAxis::in)),
                                view(problem.out, &PermutedAxis::out),
                                cliffless_transpose_defaults());
}

auto reader(const cliffless_tensor* in, const std::int32_t* axes, const cliffless_tensor* out) {
  return [=]() -> std::optional<PermuteProblem> {
    const bool has_elements = check_tensor(required(in, "in"), "in");
    check_tensor(required(out, "out"), "out");
    check_axes(*in, axes, *out);
    if (!has_elements) return std::nullopt;
    PermuteProblem problem = in_bytes(*in, axes, *out);
    widen(problem);
    problem.transposition = as_transposition(problem);
    return problem;
  };
}

}  // namespace
}  // namespace cliffless::api

using namespace cliffless::api;

cliffless_status cliffless_permute(const cliffless_context* context, const cliffless_tensor* in,
                                   const int32_t* axes, const cliffless_tensor* out) {
  return run("permute", context, reader(in, axes, out));
}

cliffless_status cliffless_plan_permute(const cliffless_context* context,
                                        const cliffless_tensor* in, const int32_t* axes,
                                        const cliffless_tensor* out, cliffless_plan* plan) {
  return write_plan(plan, context, reader(in, axes, out));
}
