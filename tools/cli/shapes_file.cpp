#include "cli/shapes_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <stdexcept>

#include "binary/names.hpp"
#include "numbers/fields.hpp"
#include "numbers/line_reader.hpp"

namespace cliffless::cli {
namespace {

using Names = std::vector<std::string>;
using Synonyms = std::map<std::string_view, std::string_view>;

/// By the name of a column, those of its cells that are not empty.
using Row = std::map<std::string, std::string>;

const Names common_columns = {"op", "batch"};
const std::map<std::string, Names> columns_by_operation = {
    {"gemm",
     {"size", "m", "n", "k", "type", "ops", "transa", "transb", "beta", "pad", "offset",
      "precision", "pointers", "hot", "wait"}},
    {"gemv",
     {"size", "m", "n", "rows", "cols", "type", "ops", "transa", "beta", "pad", "offset", "hot",
      "wait"}},
    {"transpose",
     {"size", "m", "n", "rows", "cols", "type", "pad", "offset", "inplace", "hot", "wait"}},
    {"powmod", {"bits", "exponentbits", "shared", "secret", "even"}}};

const Synonyms column_synonyms = {
    {"operation", "op"}, {"shape", "size"},       {"sizes", "size"},    {"columns", "cols"},
    {"dtype", "type"},   {"datatype", "type"},    {"batches", "batch"}, {"batchsize", "batch"},
    {"b", "batch"},      {"batchcount", "batch"}, {"trans", "ops"},     {"opa", "transa"},
    {"opb", "transb"},   {"at", "transa"},        {"bt", "transb"}};

const Synonyms type_synonyms = {{"float32", "f32"}, {"fp32", "f32"},     {"float", "f32"},
                                {"single", "f32"},  {"float64", "f64"},  {"fp64", "f64"},
                                {"double", "f64"},  {"float16", "f16"},  {"fp16", "f16"},
                                {"half", "f16"},    {"bfloat16", "bf16"}};

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string standard(const std::string& word, const Synonyms& synonyms) {
  const auto found = synonyms.find(word);
  return found != synonyms.end() ? std::string(found->second) : word;
}

std::string lowered(std::string_view text) {
  std::string lower =
      text.find("×") != std::string_view::npos ? std::string(text) : binary::printable(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool has(const Names& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

bool is_known(const std::string& column) {
  return has(common_columns, column) ||
         std::ranges::any_of(columns_by_operation,
                             [&column](const auto& entry) { return has(entry.second, column); });
}

/// Lists have commas too, so one in a number must not be left for them.
std::string number_text(const std::string& column, std::string cell) {
  static const std::regex grouped(R"(\d{1,3}(([, '_]|\\xc2\\xa0|\\xe2\\x80\\xaf)\d{3})+)");
  static const std::regex gap(R"([, '_]|\\x..)");
  static const std::regex doubtful(R"(\d{1,3}(\.\d{3})+|.*,.*)");
  static const std::regex cut_off(R"(0\d\d.*)");
  if (column == "beta") {
    std::ranges::replace(cell, ',', '.');
  } else if (std::regex_match(cell, grouped)) {
    cell = std::regex_replace(cell, gap, "");
  } else if (std::regex_match(cell, cut_off)) {
    refuse(fmt::format("{}: '{}' looks like the end of a longer number: write that in digits alone",
                       column, cell));
  } else if (std::regex_match(cell, doubtful)) {
    refuse(
        fmt::format("{}: '{}' could mean several numbers: write it in digits alone", column, cell));
  }
  return cell;
}

bool truth_in(const Row& row, const std::string& column) {
  const auto cell = row.find(column);
  if (cell == row.end() || has({"0", "false", "no", "n"}, cell->second)) return false;
  if (has({"1", "true", "yes", "y", "t"}, cell->second)) return true;
  refuse(fmt::format("{}: '{}' is neither true nor false", column, cell->second));
}

std::string operation_in(const Row& row) {
  std::string operation = row.contains("bits") ? "powmod" : "gemm";
  if (row.contains("op")) operation = row.at("op");
  const auto columns = columns_by_operation.find(operation);
  if (columns == columns_by_operation.end())
    refuse(fmt::format("op: '{}' is none of gemm, gemv, transpose, powmod", operation));
  for (const auto& [column, cell] : row) {
    const bool says_nothing = has({"0", "false", "no", "n", "none", "plain"}, cell);
    if (!has(common_columns, column) && !has(columns->second, column) && !says_nothing)
      refuse(fmt::format("{} has no {}", operation, column));
  }
  return operation;
}

CaseFlags flags_in(const Row& row, const std::string& operation) {
  const auto text = [&row](const std::string& column) {
    return row.contains(column) ? Given{column, {row.at(column)}} : Given{column};
  };
  const auto number = [&text](const std::string& column) {
    Given given = text(column);
    for (std::string& cell : given.texts) cell = number_text(column, cell);
    return given;
  };
  const auto side = [&](const char* name, const char* other) {
    if (row.contains(name) && row.contains(other))
      refuse(fmt::format("give {} or {}, but not both", name, other));
    return number(row.contains(other) ? other : name);
  };
  CaseFlags flags{.sizes = number("size"),
                  .m = number("m"),
                  .n = number("n"),
                  .k = number("k"),
                  .rows = side("rows", "m"),
                  .cols = side("cols", "n"),
                  .batch = number("batch"),
                  .type = text("type"),
                  .ops = text("ops"),
                  .beta = number("beta"),
                  .pad = number("pad"),
                  .offset = number("offset"),
                  .bits = number("bits"),
                  .exponent_bits = number("exponentbits"),
                  .shared = text("shared"),
                  .secret = truth_in(row, "secret"),
                  .even = truth_in(row, "even"),
                  .pointers = truth_in(row, "pointers"),
                  .in_place = truth_in(row, "inplace"),
                  .hot = truth_in(row, "hot"),
                  .wait = truth_in(row, "wait")};
  for (const std::string& mode : parse_words(text("precision"), {"plain", "split"}))
    flags.precision = mode;
  for (std::string& type : flags.type.texts)
    type = standard(type.substr(type.rfind('.') + 1), type_synonyms);  // as in torch.float32
  if (row.contains("transa") || row.contains("transb")) {
    if (row.contains("ops")) refuse("give ops, or transa and transb, but not both");
    std::string ops = truth_in(row, "transa") ? "T" : "N";
    if (operation == "gemm") ops += truth_in(row, "transb") ? 'T' : 'N';
    flags.ops.texts = {ops};
  }
  if (operation == "powmod") {
    if (flags.bits.texts.empty()) refuse("it has no bits");
    return flags;
  }
  const Names sides = operation == "gemm" ? Names{"m", "n", "k"} : Names{"rows", "cols"};
  const auto given = operation == "gemm" ? std::vector{flags.m, flags.n, flags.k}
                                         : std::vector{flags.rows, flags.cols};
  const auto has_text = [](const Given& one) { return !one.texts.empty(); };
  if (has_text(flags.sizes) ? std::ranges::any_of(given, has_text)
                            : !std::ranges::all_of(given, has_text))
    refuse(fmt::format("{} needs a size, or else each of {}", operation, fmt::join(sides, ", ")));
  if (!has_text(flags.batch)) flags.batch.texts = {"1"};
  return flags;
}

/// A comma beside tabs or semicolons is in a number, unless it ends a cell.
std::optional<char> delimiter_of(std::string_view line) {
  for (const char delimiter : {'\t', ';', ','}) {
    const auto cells = numbers::split_cells(line, delimiter);
    const auto is_cut_badly = [](std::string_view x) {
      return x.ends_with(',') || x.ends_with(';');
    };
    if (cells.size() > 1 && std::ranges::none_of(cells, is_cut_badly)) return delimiter;
  }
  return std::nullopt;
}

std::string column_for(std::string name) {
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return standard(name, column_synonyms);
}

/// NumPy's savetxt writes the header as a comment.
std::string_view without_header_mark(std::string_view line) {
  if (!line.starts_with('#')) return line;
  const auto names = numbers::split_fields(line.substr(1));
  const auto is_column = [](std::string_view name) { return is_known(column_for(lowered(name))); };
  return names.size() > 1 && std::ranges::all_of(names, is_column) ? line.substr(1) : line;
}

/// Turns lines into rows. The first says what separates the cells, and may name them.
class Table {
 public:
  std::optional<Row> row_in(std::string_view line) {
    if (!has_started_) line = without_header_mark(line);
    if (numbers::split_fields(line).empty()) return std::nullopt;
    if (!has_started_) {
      if (line.starts_with("sep=") && line.size() == 5) return std::nullopt;
      has_started_ = true;
      delimiter_ = delimiter_of(line);
      if (read_header(cells_in(line))) return std::nullopt;
    }
    const Names cells = cells_in(line);
    const bool is_size =
        !cells.empty() && (cells.size() < 3 || cells[0].find_first_of("x×") != std::string::npos);
    const Names usual = is_size ? Names{"size", "batch"} : Names{"m", "n", "k", "batch"};
    const Names& columns = header_.empty() ? usual : header_;
    Row row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      if (i >= columns.size())
        refuse(fmt::format("it has more cells than the columns {}", fmt::join(columns, ", ")));
      if (is_known(columns[i])) row[columns[i]] = cells[i];
    }
    if (header_.empty() && cells.size() == 2 && cells[0].find_first_of("x×") == std::string::npos &&
        row.contains("batch"))
      refuse("two numbers could be m and n, or a side and a batch: add a header");
    return row;
  }

  /// None in a file of ours, whose other columns say nothing of the case.
  [[nodiscard]] Names ignored_columns() const {
    if (has(header_, "floorseconds")) return {};
    Names names = header_;
    std::erase_if(names, [](const auto& x) { return is_known(x) || x.empty() || x == "calls"; });
    return names;
  }

 private:
  [[nodiscard]] Names cells_in(std::string_view line) const {
    Names cells;
    for (const std::string_view cell :
         delimiter_ ? numbers::split_cells(line, *delimiter_) : numbers::split_fields(line)) {
      if (cell.size() > 1000) refuse("a cell is longer than 1,000 bytes");
      cells.push_back(lowered(cell));
    }
    return cells;
  }

  bool read_header(const Names& names) {
    const auto is_word = [](const std::string& name) {
      return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0;
    };
    if (std::ranges::none_of(names, is_word)) return false;
    for (const std::string& written : names) {
      const std::string name = column_for(written);
      if (is_known(name) && has(header_, name)) refuse(fmt::format("two columns are {}", name));
      header_.push_back(name);
    }
    if (std::ranges::none_of(header_, is_known))
      refuse("the first line is neither sizes alone, nor a header such as m,n,k,batch,type");
    return true;
  }

  bool has_started_ = false;
  std::optional<char> delimiter_;
  Names header_;
};

/// Only a quote at the start of a cell opens one: in 24" it is text.
bool ends_within_quotes(std::string_view text) {
  if (text.starts_with('#')) return false;
  bool is_open = false;
  bool may_open = true;
  for (const char c : text) {
    const bool is_quote = c == '"' && (is_open || may_open);
    if (is_quote) is_open = !is_open;
    may_open = is_quote || c == ',' || c == ';' || c == '\t';
  }
  return is_open;
}

/// A line, with those that continue a quoted cell.
std::optional<std::string> next_record(numbers::LineReader& input) {
  const auto first = input.next();
  if (!first) return std::nullopt;
  std::string record(numbers::plain_text(*first));
  const std::int64_t start = input.line_number();
  while (ends_within_quotes(record)) {
    const auto more = input.next();
    if (!more || record.size() > numbers::LineReader::longest_line)
      refuse(fmt::format("a quote in line {} is not closed", start));
    record.append(" ").append(numbers::plain_text(*more));
  }
  return record;
}

}  // namespace

void read_shapes(const std::string& path,
                 const std::function<void(const std::string&, const CaseFlags&)>& take) {
  numbers::LineReader input(path);
  const auto at_line = [&input](const std::exception& error) {
    refuse(fmt::format("{}, line {}: {}", input.name(), input.line_number(), error.what()));
  };
  Table table;
  bool has_rows = false;
  try {
    while (const auto record = next_record(input)) {
      const auto row = table.row_in(*record);
      if (!row) continue;
      const std::string operation = operation_in(*row);
      take(operation, flags_in(*row, operation));
      has_rows = true;
    }
  } catch (const numbers::BadLine& error) {
    at_line(error);
  } catch (const std::invalid_argument& error) {
    at_line(error);
  }
  if (!has_rows) refuse(input.name() + " has no shapes");
  if (const Names ignored = table.ignored_columns(); !ignored.empty()) {
    fmt::print(stderr, "cliffless: warning: {}: these columns are ignored: {}\n", input.name(),
               fmt::join(ignored, ", "));
  }
}

}  // namespace cliffless::cli
