#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

namespace cliffless::cli {
namespace {

volatile std::sig_atomic_t received = 0;

void note_signal(int signal) {
  received = signal;
  std::signal(signal, SIG_DFL);
}

}  // namespace

Console::Console(std::FILE* out) : out_(out) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, note_signal);
}

Console::~Console() {
  clear_progress();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
}

void Console::show_progress(std::string_view text) {
  if (isatty(STDERR_FILENO) == 0) return;
  clear_progress();
  fmt::print(stderr, "{:.79}", text);  // a line that wraps could not be cleared
  progress_is_shown_ = true;
}

void Console::print(std::string_view text) {
  clear_progress();
  fmt::print(out_, "{}", text);
  std::fflush(out_);
}

int Console::interruption() { return received; }

void Console::clear_progress() {
  if (progress_is_shown_) std::fputs("\r\033[K", stderr);
  progress_is_shown_ = false;
}

}  // namespace cliffless::cli
