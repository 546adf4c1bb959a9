#include "launch/program.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

namespace cliffless::launch {
namespace {

// Under OMP_PROC_BIND, OpenMP pins this process to one core as it loads. The program must not
// inherit that, so the cores are noted before any library starts.
cpu_set_t given_cores;
bool knows_cores = false;
void note_cores() { knows_cores = sched_getaffinity(0, sizeof given_cores, &given_cores) == 0; }
[[gnu::used, gnu::section(".preinit_array")]] void (*const note_cores_first)() = note_cores;

class Arguments {
 public:
  explicit Arguments(std::span<const std::string> program) {
    for (const std::string& word : program) words_.push_back(const_cast<char*>(word.c_str()));
    words_.push_back(nullptr);
  }

  /// Returns only with the error that kept it from starting.
  [[nodiscard]] int execute() const {
    if (knows_cores) sched_setaffinity(0, sizeof given_cores, &given_cores);
    execvp(words_[0], words_.data());
    return errno;
  }

  [[noreturn]] void exit_for(int error) const {
    std::fprintf(stderr, "cliffless: cannot run %s: %s\n", words_[0], std::strerror(error));
    _exit(error == ENOENT ? 127 : 126);
  }

 private:
  std::vector<char*> words_;
};

volatile pid_t child = 0;

void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  const int error = errno;
  // The terminal signals the child too, but a hang-up reaches only the session's leader.
  const bool is_from_terminal = info->si_code == SI_KERNEL && signal != SIGALRM;
  const bool child_has_it = is_from_terminal ? signal != SIGHUP || getsid(0) != getpid()
                                             : info->si_code <= 0 && info->si_pid == child;
  if (child > 0 && !child_has_it) kill(child, signal);
  errno = error;
}

std::vector<int> passed_signals() {
  std::vector<int> signals = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2,
                              SIGPIPE, SIGALRM, SIGTERM, SIGWINCH, SIGCONT};
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) signals.push_back(signal);
  return signals;
}

/// While one exists, signals wait. The child puts back what we were given, ignored signals too.
class SignalHandover {
 public:
  SignalHandover() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &given_mask_);
    struct sigaction action{};
    action.sa_handler = SIG_DFL;  // if it were ignored, the child's status would be lost
    replace(SIGCHLD, action);
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int signal : passed_signals()) replace(signal, action);
  }
  SignalHandover(const SignalHandover&) = delete;
  SignalHandover& operator=(const SignalHandover&) = delete;
  ~SignalHandover() {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
  }

  void restore_in_child() const {
    for (const auto& [signal, action] : given_actions_) sigaction(signal, &action, nullptr);
    pthread_sigmask(SIG_SETMASK, &given_mask_, nullptr);
  }

 private:
  void replace(int signal, const struct sigaction& action) {
    struct sigaction given{};
    sigaction(signal, &action, &given);
    given_actions_.emplace_back(signal, given);
  }

  sigset_t given_mask_{};
  std::vector<std::pair<int, struct sigaction>> given_actions_;
};

void start_child(const Arguments& arguments) {
  std::array<int, 2> failure{};  // a pipe that closes unwritten when the program starts
  if (pipe2(failure.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  const pid_t parent = getpid();
  const SignalHandover signals;
  child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  int error = 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // the one signal that cannot be passed on
    signals.restore_in_child();
    error = getppid() == parent ? arguments.execute() : ESRCH;
    _exit(write(failure[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(failure[1]);
  if (read(failure[0], &error, sizeof error) > 0) arguments.exit_for(error);
  close(failure[0]);
}

[[noreturn]] void end_as(int status) {
  std::fflush(nullptr);
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const rlimit no_core{};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

}  // namespace

void become(std::span<const std::string> program) {
  const Arguments arguments(program);
  arguments.exit_for(arguments.execute());
}

void supervise(std::span<const std::string> program, const std::function<void(int)>& afterwards) {
  start_child(Arguments(program));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  child = 0;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) std::signal(signal, SIG_DFL);
  try {
    afterwards(status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cliffless: %s\n", error.what());
  }
  end_as(status);
}

}  // namespace cliffless::launch
