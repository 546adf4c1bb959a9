// Results for a terminal. Each function returns whole lines.
#pragma once

#include <span>
#include <string>

#include "report/result.hpp"

namespace cliffless::report {

/// The device and all its ceilings.
std::string machine_text(const Machine& machine);

/// Rows can be printed as they are measured: their layout depends only on this.
class Table {
 public:
  Table(std::size_t label_width, std::string peer_name)
      : label_width_(label_width), peer_name_(std::move(peer_name)) {}

  [[nodiscard]] std::string head(const Machine& machine) const;
  [[nodiscard]] std::string row(const Result& result) const;

 private:
  std::size_t label_width_;
  std::string peer_name_;
};

/// The name of the results' peer, or "peer" if they have several.
std::string peer_of(std::span<const Result> results);

/// The means, the worst cases and the failures. The first gives the lines without their ends.
std::vector<std::string> summary_of(std::span<const Result> results);
std::string summary_text(std::span<const Result> results);

}  // namespace cliffless::report
