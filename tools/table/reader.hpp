// Tables of text, as people type or save them. docs/tables.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "table/header.hpp"
#include "table/line_reader.hpp"

namespace cliffless::table {

/// Each column that has a cell, and that cell.
using Row = std::vector<std::pair<std::string_view, std::string_view>>;

class Reader {
 public:
  Reader(LineReader& input, const Format& format) : input_(input), format_(format) {}

  /// Reads one line, and gives nothing at the end. The row is empty if the line holds none, and
  /// valid until the next call. Throws BadLine.
  std::optional<Row> next();

  /// Of what was read last.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// The message for an error, with the file and the line: by default that one.
  [[nodiscard]] std::string located(std::string_view cause,
                                    std::optional<std::int64_t> line = {}) const;

  [[nodiscard]] const std::optional<Header>& header() const { return header_; }

 private:
  Row row_in(std::string_view line);
  bool takes_as_header(std::string_view line, bool is_comment);
  void refuse_unknown_header(std::size_t fewest);

  /// Ignored cells may hold any text, so only the header's delimiter has a meaning there.
  [[nodiscard]] bool has_notes() const {
    return header_ && !header_->ignored.empty() && delimiter_ != blanks;
  }

  LineReader& input_;
  const Format& format_;
  std::optional<Header> header_;
  /// The lines that are likeliest to be headers with unknown names: width, number and text.
  std::tuple<std::size_t, std::int64_t, std::string> title_, comment_;
  std::size_t titles_ = 0;
  std::string record_;  ///< a line, with those that continue a quoted cell
  std::int64_t lines_read_ = 0;
  std::int64_t line_number_ = 0;  ///< that an error is about
  char delimiter_ = 0;
  bool has_started_ = false;  ///< with a row or a plain header, after which comments say nothing
};

}  // namespace cliffless::table
