#include "table/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace cliffless::table {
namespace {

constexpr std::size_t most_titles = 20;

Row paired(Cells columns, Cells cells, bool has_tabs, bool may_be_short) {
  // Several tabs may only line the cells up.
  if (has_tabs && cells.size() != columns.size() && filled(cells) == filled(columns)) {
    std::erase(columns, "");
    std::erase(cells, "");
  }
  Row row;
  row.reserve(columns.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty()) continue;
    if (i >= columns.size())
      throw BadLine(fmt::format("it has more cells than columns: {} is in none", shown(cells[i])));
    if (!columns[i].empty()) row.emplace_back(columns[i], cells[i]);
    // This may be the next column's number, and the ignored cell the one that was left out.
    if (columns[i].empty() && starts_as_number(cells[i])) may_be_short = false;
  }
  if (cells.size() < columns.size() && !may_be_short)
    throw BadLine(fmt::format("it has cells for {} of {} columns", cells.size(), columns.size()));
  if (row.empty()) throw BadLine("it has cells only in columns that are ignored");
  return row;
}

}  // namespace

std::optional<Row> Reader::next() {
  line_number_ = ++lines_read_;
  const auto line = input_.next();
  if (!has_started_ && titles_ > (line ? most_titles : 0)) {
    refuse_unknown_header(format_.fewest_cells);
    throw BadLine(fmt::format("no row of numbers follows {}", shown(std::get<2>(title_))));
  }
  if (!line) return std::nullopt;
  const std::string_view text = without_comment(*line);
  if (text.find_first_not_of(" \t,;\"") == std::string_view::npos) {
    // NumPy writes its header as a comment.
    if (!header_ && !has_started_ && line->substr(text.size()).starts_with('#'))
      takes_as_header(line->substr(text.size()), true);
    return Row();
  }
  if (has_started_ && !has_notes()) return row_in(*line);
  for (record_ = *line; ends_within_quotes(has_notes() ? record_ : without_comment(record_));
       ++lines_read_) {
    const auto more = input_.next();
    if (!more || record_.size() > LineReader::longest_line) throw BadLine("a quote is not closed");
    record_.append(" ").append(*more);
  }
  return row_in(record_);
}

std::string Reader::located(std::string_view cause, std::optional<std::int64_t> line) const {
  return fmt::format("{}, line {}: {}", input_.name(), line.value_or(line_number_), cause);
}

Row Reader::row_in(std::string_view line) {
  char delimiter = delimiter_;
  Cells cells = has_notes() ? split(line, delimiter)
                            : split_as_fits(without_comment(line), delimiter, format_.fewest_cells);
  const std::size_t numbers = std::ranges::count_if(cells, starts_as_number);
  const bool is_row = numbers > 0 && (header_ || has_started_ || starts_as_number(cells[0]) ||
                                      2 * numbers > filled(cells));
  // Files that were joined repeat their header, so it may come at any time.
  if (!is_row && takes_as_header(line, false)) return {};
  if (!is_row && !has_started_) {
    ++titles_;
    return {};
  }
  if (!has_started_ && !header_) delimiter_ = delimiter;
  if (!std::exchange(has_started_, true)) refuse_unknown_header(filled(cells) == 2 ? 2 : any_width);
  // A number in the margin is refused: another may have been cut in two, as 1,000 is by commas.
  while (header_ && header_->has_margin && cells.size() > header_->columns.size() &&
         !starts_as_number(cells.back()))
    cells.pop_back();
  if (!header_) return paired(format_.usual, std::move(cells), delimiter == '\t', true);
  return paired(header_->columns, std::move(cells), delimiter == '\t' && header_->ignored.empty(),
                format_.has_defaults);
}

bool Reader::takes_as_header(std::string_view line, bool is_comment) {
  Header header = header_in(line, is_comment, format_);
  if (!header.is_understood) {
    auto& widest = is_comment ? comment_ : title_;
    widest = std::max(widest, {header.width, line_number_, std::string(line)});
    return false;
  }
  for (const std::string_view column : header.columns) {
    if (!column.empty() && std::ranges::count(header.columns, column) > 1)
      throw BadLine(fmt::format("two columns are {}", column));
  }
  delimiter_ = header.delimiter;
  header_ = std::move(header);
  has_started_ = !is_comment;
  return true;
}

void Reader::refuse_unknown_header(std::size_t fewest) {
  // A header after # outranks the other comments, but no plain line.
  const auto& [width, number, text] = header_ ? title_ : std::max(title_, comment_);
  if (width < fewest) return;
  line_number_ = number;
  throw BadLine(fmt::format(
      "the header {} is not understood: use names such as {}, or start the line with // if it is "
      "no header",
      shown(text), fmt::join(format_.usual, ", ")));
}

}  // namespace cliffless::table
