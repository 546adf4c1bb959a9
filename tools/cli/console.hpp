// A long run's side of the terminal: its progress, and Ctrl-C.
#pragma once

#include <cstdio>
#include <string_view>

namespace cliffless::cli {

/// While one exists, the first SIGINT or SIGTERM only asks the run to stop.
class Console {
 public:
  explicit Console(std::FILE* out);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Shown until the next print, if standard error is a terminal.
  void show_progress(std::string_view text);
  void print(std::string_view text);

  /// The signal that came, or 0.
  [[nodiscard]] static int interruption();

 private:
  void clear_progress();

  std::FILE* out_;
  bool progress_is_shown_ = false;
};

}  // namespace cliffless::cli
