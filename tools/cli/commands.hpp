// What each subcommand does once its flags are read. Each returns the exit status.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "cli/lists.hpp"
#include "cliffless/context.hpp"
#include "report/result.hpp"

namespace cliffless::cli {

inline constexpr int exit_failed = 1;  ///< a check failed, or the device or a file did
inline constexpr int exit_usage = 2;   ///< the request was refused, and nothing ran

struct CommonFlags {
  std::string command;  ///< the whole command line, for the record
  std::optional<std::string> device;
  int threads = 0;
  std::optional<std::string> json;
};

/// Each operation takes some of these.
struct CaseFlags {
  Given sizes{"size"}, m{"--m"}, n{"--n"}, k{"--k"}, rows{"--rows"}, cols{"--cols"};
  Given batch{"--batch"}, type{"--type"}, ops{"--ops"}, beta{"--beta"}, pad{"--pad"},
      offset{"--offset"};
  std::string precision = "plain";
  bool skinny = false;
  bool bias = false;
  Given activation{"--activation"}, result{"--result"};
  Given bits{"--bits"}, exponent_bits{"--exponent-bits"}, shared{"--shared"}, terms{"--terms"};
  Given shape{"--shape"}, axes{"--axes"};
  Given operations{"--op"}, rhs{"--rhs"};
  bool values_only = false;
  bool secret = false;
  bool even = false;
  bool pointers = false;
  bool in_place = false;
  bool beside_copy = false;
  bool beside_read = false;
  bool hot = false;
  bool wait = false;
  std::size_t random = 0;
  std::uint64_t seed = 1;
};

struct BenchFlags {
  std::string operation;  ///< empty for the headline cases
  CaseFlags cases;
  std::optional<std::string> shapes;
  bool hunt = false;
  double hunt_seconds = 60;
  std::optional<std::uint64_t> hunt_seed;
  std::optional<std::string> csv;
  std::optional<std::string> html;
  std::optional<double> megabytes;
  std::optional<double> sample_seconds;
};

struct ReportFlags {
  std::string results;
  std::string output;
};

struct CompareFlags {
  std::string before;
  std::string after;
  double percent = 3;
};

struct PowmodFlags {
  std::string file = "-";
  bool hex = false;
};

struct RunFlags {
  std::string precision;  ///< empty leaves it to the environment
  bool stats = false;
  bool all_calls = false;
  bool verify = false;
  bool tune = false;
  std::optional<std::string> shapes;
};

struct TuneFlags {
  double seconds = 0;  ///< the library's default
  std::optional<std::string> shapes;
  bool only_linalg = false;
};

struct ExplainFlags {
  bool counters = false;
  std::optional<std::string> range;
  std::optional<std::string> html;
};

int info(const CommonFlags& common);
int bench(const CommonFlags& common, const BenchFlags& flags);
int draw(const ReportFlags& flags);
int compare(const CompareFlags& flags);
int powmod(const CommonFlags& common, const PowmodFlags& flags);
int tune(const CommonFlags& common, const TuneFlags& flags);

/// These end as the program does.
[[noreturn]] void run(const RunFlags& flags, std::span<const std::string> program);
[[noreturn]] void explain(const CommonFlags& common, const ExplainFlags& flags,
                          std::span<const std::string> program);

Context open_device(const CommonFlags& common);
report::Machine measure_machine(const Context& context);

}  // namespace cliffless::cli
