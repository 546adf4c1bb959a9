#include "cpu/recipe.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "cpu/cost.hpp"
#include "cpu/layout.hpp"
#include "cpu/scratch.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::cpu {
namespace {

/// An operand, or a copy of one.
struct Slot {
  Place place;
  Matrices layout;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool is_real = true;  ///< whether it has the accumulator's type

  [[nodiscard]] Slot transposed() const {
    Slot result = *this;
    std::swap(result.rows, result.cols);
    std::swap(result.layout.row_stride, result.layout.col_stride);
    return result;
  }

  [[nodiscard]] Slot row_range(std::int64_t first, std::int64_t count) const {
    Slot result = *this;
    result.layout.offset += first * layout.row_stride;
    result.rows = count;
    return result;
  }

  [[nodiscard]] bool has_contiguous_columns() const { return rows == 1 || layout.row_stride == 1; }
  [[nodiscard]] bool is_broadcast() const { return layout.step == 0; }

  /// Whether the transpose kernel can make its columns contiguous, and has to.
  [[nodiscard]] bool is_row_major() const {
    return !has_contiguous_columns() && cols > 1 && layout.col_stride == 1;
  }

  [[nodiscard]] bool is_dense() const {
    return has_contiguous_columns() && (cols == 1 || layout.col_stride == rows);
  }

  /// The elements from a matrix's first to its last, or 0 if a stride is negative.
  [[nodiscard]] std::int64_t span() const {
    if (layout.row_stride < 0 || layout.col_stride < 0) return 0;
    return (rows - 1) * layout.row_stride + (cols - 1) * layout.col_stride + 1;
  }

  /// How many successive matrices lie within the `window` elements from the first one's start.
  [[nodiscard]] std::int64_t matrices_within(std::int64_t window) const {
    if (span() == 0 || span() > window) return 0;
    if (layout.indirect || layout.step < 0) return 1;
    return is_broadcast() ? window : (window - span()) / layout.step + 1;
  }
};

struct Product {
  Slot a, b, c;

  [[nodiscard]] Product transposed() const {
    return {b.transposed(), a.transposed(), c.transposed()};
  }
};

}  // namespace

/// Writes into a recipe the steps of one way to multiply, in place of those that it had.
class Recipe::Writer {
 public:
  using Method = void (Writer::*)(const Product&);

  Writer(Recipe& recipe, const Kernels& kernels, Type type, const Job& job)
      : recipe_(recipe), kernels_(kernels), job_(job), real_bytes_(size_of(accumulator_of(type))) {}

  /// Returns the cycles for one product, which are infinite if the method cannot serve.
  double write(Method method, const Product& product) {
    recipe_.step_count_ = 0;
    recipe_.scratch_bytes_ = 0;
    recipe_.cycles_ = 0;
    (this->*method)(product);
    return recipe_.cycles_;
  }

  void scale(const Product& product) {
    recipe_.method_ = "scaling";
    convert(product.c, product.c, 0, job_.beta);
  }

  void outer(const Product& product) {
    recipe_.method_ = "outer products";
    const Slot a = with_contiguous_columns(product.a);
    const Slot b = as_real(product.b);
    const Slot result = result_for(product.c, product.c.has_contiguous_columns());
    add(kernels_.outer, cost::outer, multiplication(a, b, result), a, b, result);
    deliver(result, product.c);
  }

  void dot(const Product& product) {
    recipe_.method_ = "dot products";
    const Slot a = with_contiguous_columns(product.a.transposed()).transposed();
    const Slot b = with_contiguous_columns(product.b);
    const Slot result = result_for(product.c, product.c.has_contiguous_columns());
    add(kernels_.dot, cost::dot, multiplication(a, b, result), a, b, result);
    deliver(result, product.c);
  }

  /// One row past the last whole vector would cost as much as a vector of them. So it is a product
  /// of its own, whose vectors run along whichever way b is contiguous.
  void outer_and_edge(const Product& product) {
    const std::int64_t body = product.c.rows - 1;
    if (body == 0 || body % kernels_.lanes != 0) return refuse();
    // Gathering the row for dot products would cost what they save.
    if (product.b.has_contiguous_columns() && !product.a.is_row_major()) return refuse();
    const Slot a = as_real(product.a);
    const Slot b = as_real(product.b);
    const Slot result = result_for(product.c, product.c.has_contiguous_columns());
    outer({a.row_range(0, body), b, result.row_range(0, body)});
    const Product rest{a.row_range(body, 1), b, result.row_range(body, 1)};
    const int first = recipe_.step_count_;
    if (b.has_contiguous_columns()) {
      dot(rest);
    } else {
      outer(rest.transposed());
    }
    for (int i = first; i < recipe_.step_count_; ++i) recipe_.steps_[i].ticks = false;
    deliver(result, product.c);
    recipe_.method_ = "outer products and an edge";
  }

  void shuffle(const Product& product) {
    recipe_.method_ = "shuffles";
    const std::int64_t lanes = kernels_.lanes;
    const std::int64_t outputs = job_.m * job_.n;
    const Slot a = as_real(product.a);
    const Slot b = as_real(product.b);
    const Slot result = result_for(product.c, product.c.is_dense());
    const bool results_touch = !result.layout.indirect && result.layout.step == outputs;

    Job job = multiplication(a, b, result);
    job.products_per_vector =
        static_cast<int>(std::min({results_touch && outputs < lanes ? lanes / outputs : 1,
                                   a.matrices_within(2 * lanes), b.matrices_within(2 * lanes)}));
    if (kernels_.shuffle == nullptr || job.products_per_vector == 0) return refuse();
    add(kernels_.shuffle, cost::shuffle, job, a, b, result);
    deliver(result, product.c);
  }

 private:
  void refuse() { recipe_.cycles_ = std::numeric_limits<double>::infinity(); }

  /// Scratch memory holds nothing to add to.
  [[nodiscard]] double beta_for(const Slot& c) const {
    return c.place.home == Place::c ? job_.beta : 0;
  }

  void add(Kernel kernel, double (*cycles)(const Job&, int), const Job& job, const Slot& a,
           const Slot& b, const Slot& c) {
    constexpr double call_cycles = 40;
    const bool once = c.is_broadcast();
    recipe_.steps_[recipe_.step_count_++] = {kernel, job, a.place, b.place, c.place, once};
    const double own = cycles(job, kernels_.lanes);
    const auto group = static_cast<double>(job_.count);
    recipe_.cycles_ += (call_cycles + (once ? own : own * group)) / group;
  }

  /// Room for a copy of `model` with these strides, and `spare` elements after the last one.
  Slot allocate(const Slot& model, Matrices layout, std::int64_t spare = 0) {
    const std::int64_t elements =
        std::max(model.rows * layout.row_stride, model.cols * layout.col_stride);
    layout.step = model.is_broadcast() ? 0 : elements;
    const Place place{Place::scratch, recipe_.scratch_bytes_};
    const std::int64_t total = elements + (job_.count - 1) * layout.step + spare;
    recipe_.scratch_bytes_ += round_up(total * real_bytes_, Scratch::alignment);
    return {place, layout, model.rows, model.cols};
  }

  Slot allocate_column_major(const Slot& model) {
    return allocate(model, {.row_stride = 1, .col_stride = model.rows});
  }

  Slot convert(const Slot& from, const Slot& to, double alpha = 1, double beta = 0) {
    Kernel kernel = from.is_real ? kernels_.copy : kernels_.widen;
    if (!to.is_real) kernel = kernels_.narrow;
    const Job job = straightened({.m = to.rows,
                                  .n = to.cols,
                                  .a = from.layout,
                                  .c = to.layout,
                                  .alpha = alpha,
                                  .beta = beta});
    add(kernel, cost::convert, job, from, {}, to);
    return to;
  }

  Slot transpose(const Slot& from, const Slot& to) {
    const Job job{.m = to.rows, .n = to.cols, .a = from.layout, .c = to.layout};
    add(kernels_.transpose, cost::transpose, job, from, {}, to);
    return to;
  }

  Slot transpose(const Slot& from) {
    const std::int64_t lanes = kernels_.lanes;
    const auto col_stride = from.rows < lanes
                                ? std::int64_t{1} << std::bit_width(unsigned(from.rows - 1))
                                : round_up(from.rows, lanes);
    const std::int64_t spare = from.rows < lanes ? lanes * col_stride : 0;
    return transpose(from, allocate(from, {.row_stride = 1, .col_stride = col_stride}, spare));
  }

  [[nodiscard]] bool has_narrow_gaps(const Slot& x) const {
    return x.span() > 0 && (x.rows == 1 || x.layout.row_stride < kernels_.lanes) &&
           (x.cols == 1 || x.layout.col_stride < kernels_.lanes);
  }

  /// Widens x together with its padding, which takes whole vectors instead of one for each column.
  Slot widen_with_gaps(const Slot& x) {
    const std::int64_t gap = x.layout.step - x.span();
    const bool one_run = !x.layout.indirect && gap >= 0 && gap < kernels_.lanes;
    Slot to =
        allocate({x.place, x.layout, one_run ? x.layout.step : x.span(), 1}, {.row_stride = 1});
    Job job{.m = x.span(), .n = 1, .a = x.layout, .c = to.layout, .copies_gaps = one_run};
    job.a.row_stride = 1;
    add(kernels_.widen, cost::convert, job, x, {}, to);
    to.layout.row_stride = x.layout.row_stride;
    to.layout.col_stride = x.layout.col_stride;
    return {to.place, to.layout, x.rows, x.cols};
  }

  Slot as_real(const Slot& x) {
    if (x.is_real) return x;
    if (has_narrow_gaps(x)) return widen_with_gaps(x);
    return convert(x, allocate(x, dense_like(x.layout, x.rows, x.cols)));
  }

  Slot with_contiguous_columns(const Slot& x) {
    if (x.is_row_major() && rows_are_denser(x.layout, x.rows, x.cols)) return transpose(as_real(x));
    if (x.has_contiguous_columns() && (x.is_real || has_narrow_gaps(x))) return as_real(x);
    return convert(x, allocate_column_major(x));
  }

  Slot result_for(const Slot& c, bool layout_suits) {
    return c.is_real && layout_suits ? c : allocate_column_major(c);
  }

  [[nodiscard]] Job multiplication(const Slot& a, const Slot& b, const Slot& result) const {
    return {.m = result.rows,
            .n = result.cols,
            .k = job_.k,
            .a = a.layout,
            .b = b.layout,
            .c = result.layout,
            .alpha = job_.alpha,
            .beta = beta_for(result)};
  }

  void deliver(const Slot& result, const Slot& c) {
    if (result.place == c.place) return;
    const double beta = beta_for(c);
    if (!c.is_row_major()) {
      convert(result, c, 1, beta);
    } else if (c.is_real && beta == 0 && c.cols >= kernels_.lanes) {
      transpose(result.transposed(), c.transposed());
    } else {
      convert(transpose(result.transposed()).transposed(), c, 1, beta);
    }
  }

  Recipe& recipe_;
  const Kernels& kernels_;
  const Job& job_;
  std::int64_t real_bytes_;
};

Recipe::Recipe(const Kernels& kernels, Type type, Type c_type, const Job& job,
               std::int64_t products) {
  const Type real = accumulator_of(type);
  const Product given{.a = {{Place::a}, job.a, job.m, job.k, type == real},
                      .b = {{Place::b}, job.b, job.k, job.n, type == real},
                      .c = {{Place::c}, job.c, job.m, job.n, c_type == real}};
  Writer writer(*this, kernels, type, job);
  if (job.k == 0) {
    writer.write(&Writer::scale, given);
    return;
  }

  constexpr double planning_cycles = 1000;
  double least = writer.write(&Writer::outer, given);
  if (least * static_cast<double>(products) < planning_cycles) return;

  struct Candidate {
    Writer::Method method;
    const Product* product;
  };
  const Product flipped = given.transposed();
  Candidate best{&Writer::outer, &given};
  // An edge saves a small part of the cycles, and takes the longest to plan.
  const bool tries_edges = least * static_cast<double>(products) > 20 * planning_cycles;
  for (const Candidate candidate : {Candidate{&Writer::outer, &flipped},
                                    {&Writer::outer_and_edge, &given},
                                    {&Writer::outer_and_edge, &flipped},
                                    {&Writer::dot, &given},
                                    {&Writer::dot, &flipped},
                                    {&Writer::shuffle, &given}}) {
    if (candidate.method == &Writer::outer_and_edge && !tries_edges) continue;
    const double cycles = writer.write(candidate.method, *candidate.product);
    if (cycles < least) {
      least = cycles;
      best = candidate;
    }
  }
  writer.write(best.method, *best.product);
}

int Recipe::copies() const {
  const auto only_moves = [](const Step& step) { return step.job.k == 0; };
  return static_cast<int>(std::ranges::count_if(std::span(steps_).first(step_count_), only_moves));
}

void Recipe::run(const std::array<const void*, 3>& operands, std::int64_t count, char* scratch,
                 Traffic* traffic) {
  const auto address = [&](const Place& place) -> const void* {
    return place.home == Place::scratch ? scratch + place.offset : operands[place.home];
  };
  for (Step& step : std::span(steps_).first(step_count_)) {
    step.job.count = step.once ? 1 : count;
    step.job.a.data = address(step.a);
    step.job.b.data = address(step.b);
    step.job.c.data = address(step.c);
    step.job.traffic = step.ticks ? traffic : nullptr;
    step.kernel(step.job);
  }
}

}  // namespace cliffless::cpu
