#include "cli/commands.hpp"
#include "launch/program.hpp"
#include "trace/recording.hpp"
namespace cliffless::cli {
void explain(const CommonFlags&, const ExplainFlags& flags, std::span<const std::string> program) {
  const trace::Recording recording(flags.counters);
  launch::supervise(program, [&](int) { (void)recording.finish(); });
}
}
