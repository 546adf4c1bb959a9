#include "linalg/host_block.hpp"

#include <ucontext.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "linalg/plan.hpp"

namespace cliffless::test {
namespace {

using linalg::warp_lanes;

enum class State : std::uint8_t { at_warp_barrier, at_block_barrier, done };

/// swapcontext makes a system call, and __builtin_longjmp does not.
struct Continuation {
  std::array<void*, 5> registers;
};

[[gnu::noinline, gnu::no_sanitize_address]] void jump_to(Continuation& place) {
  __builtin_longjmp(place.registers.data(), 1);
}

[[gnu::noinline, gnu::no_sanitize_address]] void save_and_jump(Continuation& next,
                                                               Continuation& own) {
  if (__builtin_setjmp(own.registers.data()) == 0) jump_to(next);
}

/// A caller that could see the function would keep values in registers that it seems not to touch.
auto* const volatile switch_to = save_and_jump;

struct Thread {
  static constexpr std::size_t stack_bytes = 128 << 10;

  std::vector<char> stack;
  Continuation place;
  State state;
  int exchanges;
};

struct Machine {
  std::array<Thread, linalg::most_threads> threads;
  Continuation scheduler;
  int count, current;
  const std::function<void()>* program;
  std::vector<char> shared;
} machine;

void wait_in(State state) {
  Thread& thread = machine.threads[machine.current];
  thread.state = state;
  switch_to(machine.scheduler, thread.place);
}

[[noreturn]] void run_programs() {
  for (;;) {
    (*machine.program)();
    wait_in(State::done);
  }
}

[[gnu::noinline, gnu::no_sanitize_address]] void start(Thread& thread) {
  thread.stack.resize(Thread::stack_bytes);
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
  makecontext(&context, run_programs, 0);
  if (__builtin_setjmp(machine.scheduler.registers.data()) == 0) setcontext(&context);
}

void resume(int index) {
  Thread& thread = machine.threads[machine.current = index];
  if (thread.stack.empty()) return start(thread);
  switch_to(thread.place, machine.scheduler);
}

State common_state(std::span<const Thread> threads) {
  if (std::ranges::count(threads, threads[0].state, &Thread::state) != std::ssize(threads))
    throw std::logic_error("threads wait at different barriers");
  return threads[0].state;
}

}  // namespace

void HostBlock::run(int threads, int shared_bytes, bool goes_backwards,
                    const std::function<void()>& program) {
  machine.count = threads;
  machine.program = &program;
  machine.shared = std::vector<char>(shared_bytes, -1);
  const auto all = std::span(machine.threads).first(threads);
  for (Thread& thread : all) thread.exchanges = 0;
  do {
    for (int turn = 0; turn < threads; turn += warp_lanes) {
      const int first = goes_backwards ? threads - warp_lanes - turn : turn;
      do {
        for (int lane = 0; lane < warp_lanes; ++lane)
          resume(first + (goes_backwards ? warp_lanes - 1 - lane : lane));
      } while (common_state(all.subspan(first, warp_lanes)) == State::at_warp_barrier);
    }
  } while (common_state(all) != State::done);
}

const HostBlock::Warp::Word* HostBlock::Warp::gather(Word own) {
  // A lane may pass its next word before another has read this one.
  static std::array<std::array<Word, linalg::most_threads>, 2> passed;
  auto& words = passed[machine.threads[thread()].exchanges++ % 2];
  words[thread()] = own;
  wait_in(State::at_warp_barrier);
  return &words[thread() - thread() % warp_lanes];
}

int HostBlock::Warp::last_voter(bool vote) {
  const Word* votes = gather({vote ? 1U : 0U, 0});
  int lane = warp_lanes - 1;
  while (lane >= 0 && votes[lane][0] == 0) --lane;
  return lane;
}

int HostBlock::thread() { return machine.current; }
int HostBlock::threads() { return machine.count; }
void HostBlock::synchronize() { wait_in(State::at_block_barrier); }

bool HostBlock::all(bool vote) {
  static std::array<bool, linalg::most_threads> votes;
  votes[thread()] = vote;
  synchronize();
  return std::count(votes.begin(), votes.begin() + threads(), false) == 0;
}

linalg::Address HostBlock::shared() { return machine.shared.data(); }

}  // namespace cliffless::test
