#include "report/calls.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

#include "cliffless/types.hpp"
#include "dropin/entries.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

using dropin::Batch;
using dropin::Operation;
using dropin::Reason;
using dropin::Scalars;
using dropin::Shape;

/// The leading dimensions and strides of the call if nothing were padded.
Shape packed(Shape x) {
  using Sides = std::array<std::int64_t, 2>;
  std::array<Sides, 3> stored = {{{x.m, x.n}, {x.m, x.n}, {x.m, x.n}}};
  if (x.operation == Operation::gemm) stored = {{{x.m, x.k}, {x.k, x.n}, {x.m, x.n}}};
  if (x.operation == Operation::gemv) {
    stored = {{{x.m, x.n}, {1, x.n}, {1, x.m}}};
    if (x.is_transposed(0)) std::swap(stored[1], stored[2]);
  } else {
    for (const int i : {0, 1})
      if (x.is_transposed(i)) std::swap(stored[i][0], stored[i][1]);
  }
  for (int i = 0; i < 3; ++i) {
    x.ld[i] = stored[i][0];
    // The sizes are the program's, and may be anything.
    if (x.batch == Batch::strided) __builtin_mul_overflow(stored[i][0], stored[i][1], &x.stride[i]);
  }
  return x;
}

const char* activation_of(const Shape& x) {
  return std::array{"none", "relu", "gelu"}.at(x.activation);
}

std::string solver_label(const Shape& x) {
  using dropin::Flag;
  std::string text =
      fmt::format("{} {}x{}", x.type != 0 ? name_of(Type{x.type}) : "other", x.m, x.m);
  if (x.has_right_hand_sides()) text += fmt::format(" rhs {} {}", x.n, x.ops[0]);
  text += fmt::format(" batch {}", x.count);
  for (const auto& [flag, name] : {std::pair(Flag::upper, " upper"),
                                   {Flag::right_side, " right"},
                                   {Flag::unit_diagonal, " unit"},
                                   {Flag::vectors, " vectors"}}) {
    if (x.has(flag)) text += name;
  }
  return text;
}

std::string label_of(const Shape& x) {
  if (x.is_solver()) return solver_label(x);
  std::string text =
      fmt::format("{} {}x{}", x.type != 0 ? name_of(Type{x.type}) : "other", x.m, x.n);
  if (x.operation == Operation::gemm) text += fmt::format("x{}", x.k);
  text += ' ' + std::string(x.ops.data(), x.operation == Operation::gemv ? 1 : 2);
  if (x.batch != Batch::single) text += fmt::format(" batch {}", x.count);
  if (x.ld != packed(x).ld) text += fmt::format(" ld {}", fmt::join(x.ld, ","));
  if (x.stride != packed(x).stride) text += fmt::format(" strides {}", fmt::join(x.stride, ","));
  if (x.result_type != x.type) text += fmt::format(" to {}", name_of(Type{x.result_type}));
  if (x.has_bias) text += " bias";
  if (x.activation != CLIFFLESS_ACTIVATION_NONE) text += fmt::format(" {}", activation_of(x));
  if (x.misaligned != 0) text += " misaligned";
  if (x.scalars == Scalars::alpha_is_zero) text += " alpha 0";
  if (x.adds_to_c()) text += " with beta";
  if (x.scalars == Scalars::on_device) text += " device scalars";
  return text;
}

struct Line {
  std::string function, label, why;
  Reason reason;
  std::uint64_t calls = 0;
  double seconds = 0;  ///< estimated for all the calls, as they were served
  double cublas_seconds = 0;
  const dropin::Verification* verification = nullptr;

  [[nodiscard]] bool is_served() const { return reason == Reason::served; }
};

/// Records that read alike are merged, under the worse of their verifications.
std::vector<Line> lines_of(const dropin::CallStatistics& statistics) {
  std::map<std::array<std::string, 3>, Line> merged;
  for (const dropin::Record& record : statistics.records) {
    const dropin::Kind* kind = record.kind.get();
    if (kind == nullptr || record.calls == 0) continue;
    std::string why = explanation_of(kind->reason);
    if (const char* detail = kind->detail.c_str(); *detail != '\0')
      why += fmt::format(": {}", detail);
    const Line fresh{dropin::entry_names.at(kind->shape.entry), label_of(kind->shape), why,
                     kind->reason};
    Line& line = merged.try_emplace({fresh.function, fresh.label, why}, fresh).first->second;
    const std::uint64_t calls = record.calls;
    const auto [seconds, cublas_seconds] = kind->estimate;
    line.calls += calls;
    line.seconds += static_cast<double>(calls) * (line.is_served() ? seconds : cublas_seconds);
    line.cublas_seconds += static_cast<double>(calls) * cublas_seconds;
    const dropin::Verification* found = record.verification.get();
    if (found && (!line.verification || found->difference > line.verification->difference))
      line.verification = found;
  }
  std::vector<Line> lines;
  lines.reserve(merged.size());
  for (const auto& [key, line] : merged) lines.push_back(line);
  std::ranges::stable_sort(lines, std::greater(), &Line::calls);
  return lines;
}

/// The first two columns of each table.
class CaseColumns {
 public:
  explicit CaseColumns(const std::vector<Line>& lines) {
    for (const Line& line : lines) {
      function_width_ = std::max(function_width_, line.function.size());
      label_width_ = std::max(label_width_, line.label.size());
    }
  }

  std::string operator()(const std::string& function, const std::string& label) const {
    return fmt::format("{:<{}}  {:<{}}", function, function_width_, label, label_width_);
  }

 private:
  std::size_t function_width_ = 0;
  std::size_t label_width_ = 0;
};

/// The benchmark pads all operands alike, so leading dimensions are left out.
std::optional<std::string> shape_row(const dropin::Kind& kind) {
  const Shape& x = kind.shape;
  if (x.type == 0 || x.is_solver() || kind.reason == Reason::invalid ||
      kind.reason == Reason::empty || std::min({x.m, x.n, x.count}) < 1 ||
      std::ranges::count(x.ops, '?') > 0)
    return std::nullopt;
  const std::string_view type = name_of(Type{x.type});
  const int beta = x.adds_to_c() ? 1 : 0;
  const int offset = x.misaligned != 0 ? 1 : 0;
  if (x.operation == Operation::gemv)
    return fmt::format("gemv,{},{},{},,{},{},{},{},,,,", type, x.m, x.n, x.count, x.ops[0], beta,
                       offset);
  if (x.operation == Operation::geam) {
    if (!x.is_transposed(0)) return std::nullopt;
    return fmt::format("transpose,{},{},{},,1,,,{},,,,", type, x.n, x.m, offset);
  }
  if (x.k < 1) return std::nullopt;
  return fmt::format("gemm,{},{},{},{},{},{}{},{},{},{},{:d},{},{}", type, x.m, x.n, x.k, x.count,
                     x.ops[0], x.ops[1], beta, offset, x.batch == Batch::pointers, x.has_bias,
                     activation_of(x), name_of(Type{x.result_type}));
}

constexpr auto verified_columns = "  {:>10}  {:>9}  {:>9}  {:>8}\n";

std::string verified_cells(const dropin::Verification* found) {
  if (found == nullptr) return "  not verified: it came only while a graph was captured\n";
  if (*found->failure.c_str() != '\0')
    return fmt::format("  not verified: {}\n", found->failure.c_str());
  return fmt::format(verified_columns, fmt::format("{:.2g}", found->difference),
                     format_seconds(found->seconds), format_seconds(found->cublas_seconds),
                     format_number(found->cublas_seconds / found->seconds) + 'x');
}

/// The few kinds of call that cuBLAS would spend the longest on.
std::string estimates_text(std::vector<Line> lines) {
  constexpr std::size_t most_lines = 8;
  const auto lacks_estimate = [](const Line& line) { return !std::isnormal(line.cublas_seconds); };
  std::uint64_t left_out = 0;
  for (const Line& line : lines) left_out += lacks_estimate(line) ? line.calls : 0;
  std::erase_if(lines, lacks_estimate);
  if (lines.empty()) return "";
  std::ranges::stable_sort(lines, std::greater(), &Line::cublas_seconds);
  Line all{"All estimated", counted(lines.size(), "kind") + " of call", "", Reason::served};
  for (const Line& line : lines) {
    all.calls += line.calls;
    all.seconds += line.seconds;
    all.cublas_seconds += line.cublas_seconds;
  }
  if (lines.size() > most_lines) lines.erase(lines.begin() + most_lines, lines.end());
  if (lines.size() > 1) lines.push_back(all);

  const CaseColumns columns(lines);
  constexpr auto row = "{}  {:>9}  {:>10}  {:>9}  {:>9}\n";
  std::string text =
      "\nThe products that matter most. Their device times are the planner's estimates.\n" +
      fmt::format(row, columns("Function", "Case"), "Calls", "Without us", "With us", "Gain");
  for (const Line& line : lines) {
    text += fmt::format(
        row, columns(line.function, line.label), line.calls, format_seconds(line.cublas_seconds),
        format_seconds(line.seconds),
        line.is_served() ? format_speedup(line.cublas_seconds / line.seconds) : "forwarded");
  }
  if (left_out > 0)
    text += fmt::format("There is no estimate for {}. --all-calls lists every kind.\n",
                        counted(left_out, "more call"));
  return text;
}

using Tally = std::map<std::string_view, std::uint64_t>;

/// The most frequent first.
std::string tally_text(std::string_view title, const Tally& tally) {
  std::multimap<std::uint64_t, std::string_view, std::greater<>> rows;
  for (const auto& [name, calls] : tally) {
    if (calls > 0) rows.emplace(calls, name);
  }
  std::string text = rows.empty() ? "" : fmt::format("\n{}\n", title);
  for (const auto& [calls, name] : rows) text += fmt::format("{:>9}  {}\n", calls, name);
  return text;
}

}  // namespace

std::string call_text(const Shape& shape) {
  return fmt::format("{} {}", dropin::entry_names.at(shape.entry), label_of(shape));
}

std::string summary_text(const dropin::CallStatistics& statistics) {
  const std::vector<Line> lines = lines_of(statistics);
  std::uint64_t calls = 0;
  std::uint64_t served = 0;
  Tally forwarded;
  for (const Line& line : lines) {
    calls += line.calls;
    (line.is_served()
         ? served
         : forwarded[line.reason == Reason::no_library ? std::string_view(line.why)
                                                       : explanation_of(line.reason)]) +=
        line.calls;
  }
  Tally passed_by;
  for (std::size_t entry = 0; entry < dropin::entry_names.size(); ++entry)
    passed_by[dropin::entry_names[entry]] = statistics.passed_by[entry];
  const std::string others = tally_text("Other functions, which we do not take over:", passed_by);
  if (lines.empty() && others.empty()) {
    return "cliffless: no cuBLAS call was seen that we take or count. We see neither a statically "
           "linked cuBLAS nor "
           "products that a framework compiles itself.\n";
  }
  std::string text = fmt::format("cliffless: served {} of {} cuBLAS calls\n", served, calls);
  if (const std::uint64_t more = statistics.unlisted_calls; more > 0)
    text += fmt::format("{} more calls were of more kinds than can be listed.\n", more);
  text +=
      estimates_text(lines) + tally_text("Calls that we forwarded, and why:", forwarded) + others;
  if (const cliffless_profile_info* profile = statistics.profile.get())
    text += fmt::format("\n{}\n", profile->summary);
  return text;
}

std::string calls_text(const dropin::CallStatistics& statistics) {
  const std::vector<Line> lines = lines_of(statistics);
  if (lines.empty()) return "";
  const CaseColumns columns(lines);
  constexpr auto row = "{}  {:>9}  {:<9}  {}\n";
  std::string text =
      '\n' + fmt::format(row, columns("Function", "Case"), "Calls", "Served by", "Why");
  for (const Line& line : lines) {
    text += fmt::format(row, columns(line.function, line.label), line.calls,
                        line.is_served() ? "cliffless" : "cuBLAS", line.why);
  }
  return text;
}

std::string shapes_csv(const dropin::CallStatistics& statistics) {
  std::map<std::string, std::uint64_t> calls;
  for (const dropin::Record& record : statistics.records) {
    const dropin::Kind* kind = record.kind.get();
    if (const auto row = kind != nullptr ? shape_row(*kind) : std::nullopt)
      calls[*row] += record.calls;
  }
  std::multimap<std::uint64_t, std::string, std::greater<>> rows;
  for (const auto& [row, count] : calls) rows.emplace(count, row);
  std::string text = "op,type,m,n,k,batch,ops,beta,offset,pointers,bias,activation,result,calls\n";
  for (const auto& [count, row] : rows) text += fmt::format("{},{}\n", row, count);
  return text;
}

std::string verifications_text(const dropin::CallStatistics& statistics) {
  std::vector<Line> lines = lines_of(statistics);
  std::erase_if(lines, [](const Line& line) { return !line.is_served(); });
  if (lines.empty()) return "cliffless: no call was served, so there is nothing to verify.\n";
  const CaseColumns columns(lines);
  std::string text =
      "cliffless: each kind of call that we served, beside cuBLAS. The difference is the largest\n"
      "between the two results, over the largest element of cuBLAS's.\n" +
      columns("Function", "Case") +
      fmt::format(verified_columns, "Difference", "cliffless", "cuBLAS", "Speed-up");
  for (const Line& line : lines)
    text += columns(line.function, line.label) + verified_cells(line.verification);
  return text;
}

}  // namespace cliffless::report
