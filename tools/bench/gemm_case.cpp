#include "bench/gemm_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bench/alignment.hpp"

namespace cliffless::bench {
namespace {

/// cuBLAS needs this of the matrices in a pointer array.
constexpr std::int64_t pointed_alignment = 16;

/// The rows and columns of a as it is stored, by which a GEMV is named.
std::pair<std::int64_t, std::int64_t> stored_sides(const GemmCase& x) {
  return x.ops[0] == 'T' ? std::pair(x.k, x.m) : std::pair(x.m, x.k);
}

double stored_bytes_per_product(const GemmCase& x) {
  const auto elements = [&x](double rows, double cols, char op) {
    return op == 'T' ? (cols + x.pad) * rows : (rows + x.pad) * cols;
  };
  const double for_pointers = x.pointers ? 3 * (pointed_alignment + sizeof(void*)) : 0;
  return size_of(x.type) * (elements(x.m, x.k, x.ops[0]) + elements(x.k, x.n, x.ops[1]) +
                            elements(x.m, x.n, 'N')) +
         for_pointers;
}

}  // namespace

double GemmCase::bytes_moved() const {
  const double c_passes = beta == 0 ? 1 : 2;
  const double elements = 1.0 * m * k + 1.0 * k * n + c_passes * m * n;
  return batch * (elements * size_of(type) + (pointers ? 3 * sizeof(void*) : 0));
}

double GemmCase::operations() const { return 2.0 * m * n * k * batch; }

double GemmCase::bytes_at_most() const {
  return stored_bytes_per_product(*this) * batch +
         4.0 * (offset * size_of(type) + operand_alignment);
}

GemmLayout GemmCase::layout() const {
  const int bytes = size_of(type);
  std::int64_t used = 0;
  const auto place = [&](std::int64_t rows, std::int64_t cols, char op) {
    if (op == 'T') std::swap(rows, cols);
    const std::int64_t ld = rows + pad;
    const std::int64_t stride = next_multiple(ld * cols, pointers ? pointed_alignment / bytes : 1);
    const std::int64_t first = used + offset;
    used = next_multiple(first + stride * batch, operand_alignment / bytes);
    return Storage{rows, cols, op == 'T', ld, stride, first, first + stride * batch};
  };
  const Storage a = place(m, k, ops[0]);
  const Storage b = place(k, n, ops[1]);
  const Storage c = place(m, n, 'N');
  const std::int64_t array_bytes = pointers ? 3 * batch * std::int64_t{sizeof(void*)} : 0;
  return {a, b, c, used, used * bytes + next_multiple(array_bytes, operand_alignment)};
}

View<void> GemmCase::view_of(void* data, const Storage& storage) const {
  cliffless_view raw = cliffless_strided(static_cast<cliffless_type>(type), data, storage.rows,
                                         storage.cols, 1, storage.ld);
  if (pointers) raw.flags = CLIFFLESS_VIEW_INDIRECT;
  const auto stored = View<void>(raw).batched(batch, pointers ? 1 : storage.stride);
  return storage.transposed ? stored.transposed() : stored;
}

void GemmCase::size_batch(double bytes) {
  batch = static_cast<std::int64_t>(std::max(1.0, bytes / stored_bytes_per_product(*this)));
}

std::string GemmCase::label() const {
  std::string text(name_of(type));
  if (is_gemv) {
    const auto [rows, cols] = stored_sides(*this);
    text += fmt::format(" {}x{} gemv {}", rows, cols, ops[0]);
  } else {
    text += fmt::format(" {}x{}x{} {}", m, n, k, ops);
  }
  if (!is_gemv || batch > 1) text += fmt::format(" batch {}", batch);
  if (beta != 0) text += fmt::format(" beta {}", beta);
  if (pad != 0) text += fmt::format(" pad {}", pad);
  if (offset != 0) text += fmt::format(" offset {}", offset);
  if (precision == Precision::split) text += " split";
  if (pointers) text += " pointers";
  if (hot) text += " hot";
  if (wait) text += " wait";
  return text;
}

std::vector<report::Parameter> GemmCase::parameters() const {
  std::vector<report::Parameter> all = {{"type", std::string(name_of(type))}};
  if (is_gemv) {
    const auto [rows, cols] = stored_sides(*this);
    all.insert(all.end(), {{"rows", rows}, {"cols", cols}});
  } else {
    all.insert(all.end(), {{"m", m}, {"n", n}, {"k", k}});
  }
  all.insert(all.end(), {{"batch", batch},
                         {"ops", is_gemv ? ops.substr(0, 1) : ops},
                         {"beta", beta},
                         {"pad", pad},
                         {"offset", offset},
                         {"pointers", pointers},
                         {"hot", hot},
                         {"wait", wait}});
  if (!is_gemv)
    all.push_back({"precision", std::string(precision == Precision::split ? "split" : "plain")});
  return all;
}

}  // namespace cliffless::bench
