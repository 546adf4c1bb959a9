#include "bench/permute_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "bench/alignment.hpp"
#include "cliffless/permute.hpp"

namespace cliffless::bench {
namespace {

template <class T>
void shuffle(Random& random, std::vector<T>& all) {
  for (std::size_t left = all.size(); left > 1; --left)
    std::swap(all[left - 1], all[random.below(left)]);
}

cliffless_tensor dense(char* data, Type type, const std::vector<std::int64_t>& extents) {
  cliffless_tensor raw = tensor(data, extents).raw();
  raw.element_bytes = size_of(type);
  return raw;
}

/// On the host, element by element.
bool is_permuted(const std::vector<char>& in, const std::vector<char>& out, const PermuteCase& x) {
  const cliffless_tensor layout = dense(nullptr, x.type, x.extents);
  const auto bytes = static_cast<std::size_t>(layout.element_bytes);
  std::vector<std::int64_t> index(x.axes.size());
  std::int64_t source = 0;
  for (std::size_t at = 0; at < out.size(); at += bytes) {
    if (std::memcmp(&out[at], &in[source * bytes], bytes) != 0) return false;
    for (int i = layout.rank - 1; i >= 0; --i) {
      source += layout.strides[x.axes[i]];
      if (++index[i] < x.extents[x.axes[i]]) break;
      source -= std::exchange(index[i], 0) * layout.strides[x.axes[i]];
    }
  }
  return true;
}

std::string label_of(const PermuteCase& x) {
  return fmt::format("{} {} permute {}{}{}", name_of(x.type), fmt::join(x.extents, "x"),
                     fmt::join(x.axes, ","), x.hot ? " hot" : "", x.wait ? " wait" : "");
}

double bytes_of(const PermuteCase& x) {
  return std::accumulate(x.extents.begin(), x.extents.end(), 1.0 * size_of(x.type),
                         std::multiplies());
}

report::Result run(const PermuteCase& x, const Rig& rig, std::int64_t copies) {
  const auto bytes = static_cast<std::int64_t>(bytes_of(x));
  const std::int64_t room = next_multiple(bytes, operand_alignment);
  const auto input = [&](std::int64_t copy) { return rig.workbench.memory() + 2 * copy * room; };
  for (std::int64_t copy = 0; copy < copies; ++copy)
    rig.workbench.randomize(Type::f32, input(copy), 0, room / 4);
  std::vector<std::int64_t> permuted(x.axes.size());
  std::ranges::transform(x.axes, permuted.begin(), [&](int axis) { return x.extents[axis]; });
  const auto call = [&](auto function, std::int64_t copy) {
    return function(rig.context, Tensor<void>(dense(input(copy), x.type, x.extents)), x.axes,
                    Tensor<void>(dense(input(copy) + room, x.type, permuted)));
  };

  std::vector<char> in(bytes), out(bytes);
  rig.workbench.transfer(in.data(), input(0), bytes);
  const auto check = [&](bool is_copy) {
    rig.workbench.transfer(out.data(), input(0) + room, bytes);
    const bool is_right = is_copy ? in == out : is_permuted(in, out, x);
    return is_right ? Verdict{0, true} : Verdict{HUGE_VAL, false};
  };
  const MeasureOptions options{.outputs = {{input(0) + room, static_cast<std::size_t>(bytes)}},
                               .bytes = static_cast<std::size_t>(2 * room),
                               .copies = copies,
                               .hot = x.hot,
                               .wait = x.wait};
  return {
      .op = "permute",
      .label = label_of(x),
      .parameters = {{"type", std::string(name_of(x.type))},
                     {"shape", fmt::format("{}", fmt::join(x.extents, "x"))},
                     {"axes", fmt::format("{}", fmt::join(x.axes, ","))},
                     {"hot", x.hot},
                     {"wait", x.wait}},
      .bytes = 2.0 * bytes,
      .floor_seconds = floor_seconds(rig.machine.ceilings, Type::f32, 2.0 * bytes, 0),
      .ours = rig.attempt(
          call(plan_permute, 0).kernel, [&](std::int64_t copy) { call(permute, copy); },
          [&] { return check(false); }, options),
      .peer = rig.attempt(
          "copy",
          [&](std::int64_t copy) { rig.workbench.copy(input(copy) + room, input(copy), bytes); },
          [&] { return check(true); }, options)};
}

}  // namespace

std::vector<std::int64_t> random_extents(Random& random, int rank, double elements) {
  std::vector<std::int64_t> extents;
  for (int left = rank; left > 0; --left) {
    const double mean = std::max(std::pow(elements, 1.0 / left), 2.0);
    const double most = std::min(mean * mean / 2, std::max(elements / std::exp2(left - 1), 2.0));
    extents.push_back(left == 1 ? std::max<std::int64_t>(std::llround(elements), 2)
                                : random.log_uniform(2, most));
    elements /= static_cast<double>(extents.back());
  }
  shuffle(random, extents);
  return extents;
}

std::vector<std::int32_t> random_axes(Random& random, int rank) {
  std::vector<std::int32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  while (rank > 1 && std::ranges::is_sorted(axes)) shuffle(random, axes);
  return axes;
}

Job job_for(const PermuteCase& x) {
  return {.label = label_of(x),
          .bytes = 2 * (bytes_of(x) + operand_alignment),
          .hot = x.hot,
          .run = [x](const Rig& rig, std::int64_t copies) { return run(x, rig, copies); }};
}

}  // namespace cliffless::bench
