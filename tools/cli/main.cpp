// The command line. This is the only file that knows CLI11.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <span>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "bench/modular_case.hpp"
#include "cli/commands.hpp"
#include "cli/inspect.hpp"
#include "cliffless/linalg.hpp"

namespace cliffless::cli {
namespace {

/// CLI::Range lets a NaN through, and prints its bounds with six decimals.
CLI::Validator between(double least, double most) {
  const std::string range = CLI::detail::to_string(least) + " to " + CLI::detail::to_string(most);
  const auto check = [=](const std::string& text) {
    const auto value = number_in(text);
    const bool fits = value && *value >= least && *value <= most;
    return fits ? "" : "'" + text + "' is not a number from " + range;
  };
  return {check, ""};
}

/// For `transform`. CLI11 alone would read 010 as octal, and refuse 1e3.
CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  const auto rewrite = [=](std::string& text) -> std::string {
    const auto value = number_in(text);
    if (!value || *value != std::floor(*value) || *value < least || *value > most) {
      return "'" + text + "' is not a whole number from " + std::to_string(least) + " to " +
             std::to_string(most);
    }
    text = std::to_string(static_cast<std::int64_t>(*value));
    return "";
  };
  return {rewrite, ""};
}

void add_device(CLI::App& app, CommonFlags& flags) {
  app.add_option("--device", flags.device, "cpu, cuda or cuda:N; by default a GPU if there is one")
      ->type_name("NAME");
  app.add_option("--threads", flags.threads, "On the CPU; by default one for each core")
      ->type_name("N")
      ->transform(whole_number(1, 4096));
}

void add_common(CLI::App& app, CommonFlags& flags) {
  add_device(app, flags);
  app.add_option("--json", flags.json, "Write the results as JSON; - is standard output")
      ->type_name("FILE");
}

void add_bench(CLI::App& app, CommonFlags& common, BenchFlags& flags) {
  add_common(app, common);
  app.add_option("--csv", flags.csv, "Write the results as CSV")->type_name("FILE");
  app.add_option("--html", flags.html, "Write them as a page with charts")->type_name("FILE");
  app.add_option("--megabytes", flags.megabytes,
                 "The data of a case whose size or batch is open: 512, or on the CPU 32 a thread. "
                 "For factorisations and solves 128, or 2 a thread")
      ->type_name("MB")
      ->check(between(0.001, 1e9));
  app.add_option("--sample-seconds", flags.sample_seconds,
                 "How long to take samples of each timing: 0.1, or in a hunt 0.002")
      ->type_name("S")
      ->check(between(0.001, 3600));
}

CLI::Option* add_list(CLI::App& app, const std::string& names, Given& given,
                      const std::string& help) {
  return app.add_option(names, given.texts, help)->type_name("LIST")->allow_extra_args(false);
}

/// The types of products and what is done to their results, which a hunt takes too.
std::vector<CLI::Option*> add_kinds(CLI::App& app, CaseFlags& flags, const std::string& types) {
  return {
      add_list(app, "--type", flags.type, types),
      app.add_flag("--bias", flags.bias,
                   "Add a vector, with an element for each row of the result"),
      add_list(app, "--activation", flags.activation,
               "After that: none (the default), relu or gelu"),
      add_list(app, "--result", flags.result, "f32 for 16-bit inputs; by default their own type")
          ->type_name("TYPE")};
}

constexpr const char* product_types =
    "f32 (the default), f64, f16, bf16, all (those four), c64 or c128";

/// What `bench` takes in place of an operation.
void add_own_cases(CLI::App& app, BenchFlags& flags) {
  app.add_option("--shapes", flags.shapes, "Run the cases in a CSV file; - is standard input")
      ->type_name("FILE");
  auto* hunt = app.add_flag("--hunt", flags.hunt, "Search for cliffs, among cases of up to 256 MB")
                   ->excludes("--shapes");
  app.add_option("--seconds", flags.hunt_seconds, "How long to hunt: 60")
      ->type_name("N")
      ->check(between(0.1, 1e6))
      ->needs(hunt);
  app.add_option("--seed", flags.hunt_seed, "Of the hunt; by default a new one")
      ->type_name("S")
      ->transform(whole_number(0, 1LL << 53))
      ->needs(hunt);
  for (CLI::Option* option :
       add_kinds(app, flags.cases, "Of the hunt: the real types, or some of them, c64 and c128"))
    option->needs(hunt);
  app.footer(
      "With no subcommand, no --shapes and no --hunt, a headline table.\n\nExamples:\n"
      "  cliffless bench --json headline.json --html headline.html\n"
      "  cliffless bench --shapes mine.csv\n"
      "  cliffless bench --hunt --seconds 30");
}

void add_report(CLI::App& app, ReportFlags& flags) {
  app.add_option("results", flags.results, "From cliffless bench --json")
      ->type_name("FILE")
      ->required();
  app.add_option("-o,--output", flags.output, "The page; or with .svg, its first chart alone")
      ->type_name("FILE")
      ->required();
  app.footer("Example:\n  cliffless report results.json -o results.html");
}

void add_compare(CLI::App& app, CompareFlags& flags) {
  app.add_option("old", flags.before, "From cliffless bench --json")->type_name("FILE")->required();
  app.add_option("new", flags.after, "The same cases, run again")->type_name("FILE")->required();
  app.add_option("--tolerance", flags.percent, "What is no change, beside the timings' spread: 3")
      ->type_name("PERCENT")
      ->check(between(0, 1000));
  app.footer(
      "The exit status is 1 if a case is slower or fails, and 2 if a file is refused.\n\n"
      "Example:\n  cliffless compare old.json new.json");
}

/// What every operation takes.
void add_sampling(CLI::App& app, CaseFlags& flags) {
  app.add_flag("--hot", flags.hot, "Let the data stay in cache");
  app.add_flag("--wait", flags.wait, "Time the launch and the wait too, on the host's clock");
  auto* random =
      app.add_option("--random", flags.random,
                     "Draw N cases: from the sizes and lists given, and the rest by chance")
          ->type_name("N")
          ->transform(whole_number(1, bench::max_cases));
  app.add_option("--seed", flags.seed, "For --random: 1")
      ->type_name("S")
      ->transform(whole_number(0, 1LL << 53))
      ->needs(random);
}

void add_cases(CLI::App& app, CaseFlags& flags, const std::string& sizes,
               const std::string& examples) {
  add_list(app, "sizes,--size,--sizes", flags.sizes, sizes)->allow_extra_args();
  add_list(app, "--pad", flags.pad, "Elements added to each leading dimension: 0");
  add_list(app, "--offset", flags.offset, "Elements by which each operand misses alignment: 0");
  add_sampling(app, flags);
  app.footer(
      "A LIST has commas between items such as 7, 1e6, 2..9, 8..64:8 (a step) and 2..64:*2.\n"
      "A flag takes one LIST, and may be repeated.\n\nExamples:\n" +
      examples);
}

void add_precision(CLI::App& app, std::string& precision) {
  app.add_option("--precision", precision,
                 "plain (the default), or split: large f32 on tensor cores")
      ->type_name("MODE")
      ->check(CLI::IsMember({"plain", "split"}).description(""));
}

void add_gemm(CLI::App& app, CaseFlags& flags) {
  add_list(app, "-m,--m", flags.m, "Rows of C; with --n and --k, in place of sizes");
  add_list(app, "-n,--n", flags.n, "Columns of C");
  add_list(app, "-k,--k", flags.k, "Length of the sums");
  add_list(app, "--batch", flags.batch, "Products in a call; by default what fills --megabytes");
  add_kinds(app, flags, product_types);
  add_list(app, "--ops", flags.ops,
           "For A and for B, N, T or C (the adjoint): NN (the default), NT and so on, or all");
  add_list(app, "--beta", flags.beta, "C = A*B + beta*C: 0");
  add_precision(app, flags.precision);
  app.add_flag("--pointers", flags.pointers, "Pass arrays of pointers to the matrices");
  add_cases(app, flags, "Sides of square products, or MxNxK",
            "  cliffless bench gemm 3 30..33 8x8x64 --type f32,f16 --ops NN,NT\n"
            "  cliffless bench gemm --random 150 --seed 7 --json results.json\n"
            "  cliffless bench gemm 16x1e6x32 --batch 1 --ops TN --bias --activation relu\n"
            "  cliffless bench gemm 4096 --batch 1 --precision split\n"
            "  cliffless bench gemm --random 60 --skinny");
  app.add_flag("--skinny", flags.skinny, "Draw single products with one or two sides of 2 to 32")
      ->needs("--random")
      ->excludes("--size", "--m", "--n", "--k");
}

void add_gemv(CLI::App& app, CaseFlags& flags) {
  add_list(app, "--rows", flags.rows, "Of the column-major A; with --cols, in place of sizes");
  add_list(app, "--cols", flags.cols, "Columns of A");
  add_list(app, "--batch", flags.batch, "Products in a call: 1");
  add_kinds(app, flags, product_types);
  add_list(app, "--ops", flags.ops, "For A: N (the default), T, C (the adjoint) or all");
  add_list(app, "--beta", flags.beta, "y = A*x + beta*y: 0");
  app.add_flag("--beside-read", flags.beside_read, "The peer is a plain read of as many bytes");
  add_cases(app, flags, "Sides of square matrices, or ROWSxCOLS",
            "  cliffless bench gemv 8191 3x1e7 --ops N,T\n"
            "  cliffless bench gemv --random 40");
}

void add_transpose(CLI::App& app, CaseFlags& flags) {
  add_list(app, "--rows", flags.rows, "Of the column-major input; with --cols, in place of sizes");
  add_list(app, "--cols", flags.cols, "Its columns");
  add_list(app, "--batch", flags.batch,
           "Matrices in a call: 1, or what fills --megabytes if that is given");
  add_list(app, "--type", flags.type,
           "f32 (the default), f64, f16, bf16, c64, c128, bytes1, bytes2, bytes4, bytes8, "
           "bytes16, or all");
  app.add_flag("--in-place", flags.in_place, "For square matrices");
  app.add_flag("--beside-copy", flags.beside_copy, "The peer is a plain copy of as many bytes");
  add_cases(app, flags, "Sides of square matrices, or ROWSxCOLS",
            "  cliffless bench transpose 8191..8193 3x1e7\n"
            "  cliffless bench transpose 3,8,17 --type all --megabytes 512 --beside-copy");
}

void add_permute(CLI::App& app, CaseFlags& flags) {
  auto* shape = add_list(app, "shape,--shape", flags.shape,
                         "Of the input, whose last axis is contiguous: 64x3x224x224");
  add_list(app, "--axes", flags.axes,
           "The input's axis for each of the output's; by default reversed")
      ->needs(shape);
  add_list(app, "--type", flags.type,
           "f32 (the default), f64, f16, bf16, c64, c128, bytes1, bytes2, bytes4, bytes8, "
           "bytes16, or all");
  add_sampling(app, flags);
  shape->excludes("--random");
  app.footer(
      "Without a shape, it draws cases of 3 to 24 axes.\n\nExamples:\n"
      "  cliffless bench permute 256x3x224x224 --axes 0,2,3,1\n"
      "  cliffless bench permute --random 50 --type all");
}

void add_linalg(CLI::App& app, CaseFlags& flags) {
  const bool takes_all = app.get_name() == "linalg";
  if (takes_all) add_list(app, "--op", flags.operations, "Some of the operations; by default all");
  add_list(app, "--batch", flags.batch, "Matrices in a call; by default what fills --megabytes");
  add_list(app, "--type", flags.type, "f32 (the default), f64, c64 or c128");
  add_list(app, "--rhs", flags.rhs, "Right-hand sides of a solve, or n for as many as rows: 1,n");
  app.add_flag("--values-only", flags.values_only, "eigh finds no vectors");
  app.add_flag("--pointers", flags.pointers, "Pass arrays of pointers to the matrices");
  add_cases(app, flags, "Sides of the matrices: 3,6,12,32",
            "  cliffless bench " + app.get_name() +
                " 3 6 30..33 --type f32,c64\n  cliffless bench " + app.get_name() +
                " --random 50 --megabytes 128");
}

void add_modular_cases(CLI::App& app, CaseFlags& flags) {
  const std::string& name = app.get_name();
  add_list(app, "--bits", flags.bits, "Of the modulus, up to 8192: 512,1024,2048,3072,4096");
  add_list(app, "--batch", flags.batch, "Results of a call; by default enough to fill the device");
  if (name == "powmod" || name == "prodmod") {
    add_list(
        app, "--exponent-bits", flags.exponent_bits,
        name == "powmod" ? "Up to 16384; by default the modulus's" : "By default there are none");
  }
  if (name == "prodmod") add_list(app, "--terms", flags.terms, "Of each product: 1000");
  if (name == "powmod") app.add_flag("--secret", flags.secret, "Treat the exponents as secret");
  std::string examples = "Examples:\n  cliffless bench " + name + " --bits 512..8192:*2";
  if (name != "is_probable_prime") {
    add_list(app, "--shared", flags.shared, "What all items share: any of modulus, base, exponent");
    app.add_flag("--even", flags.even, "Even moduli instead of odd ones");
    examples += "\n  cliffless bench " + name + " --bits 2048 --batch 1000 --shared modulus";
  }
  app.footer(examples);
}

void add_inspect(CLI::App& app, CommonFlags& common, InspectFlags& flags) {
  app.add_option("file", flags.file, "An executable, library, object, archive, fatbin or cubin")
      ->type_name("FILE")
      ->required();
  app.add_option("--kernel", flags.kernels, "Only kernels with this in their name; may be repeated")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  app.add_option("--arch", flags.arch, "Only the code that this GPU would run, such as sm_86")
      ->type_name("SM");
  app.add_option("--dynamic-shared", flags.dynamic_shared, "Of each block, for the occupancy: 0")
      ->type_name("BYTES")
      ->transform(whole_number(0, 1 << 30));
  app.add_flag("--all", flags.all, "List every kernel and finding, however many");
  add_list(app, "--fail-on", flags.fail_on,
           "Exit with 1 on any of register-spill, local-array, debug-build, ptx-jit");
  app.add_option("--json", common.json, "Write kernels and findings as JSON; - is standard output")
      ->type_name("FILE");
  app.footer(
      "Examples:\n"
      "  cliffless inspect a.out --arch sm_90 --kernel gemm\n"
      "  cliffless inspect libmine.so --fail-on register-spill,debug-build");
}

void add_powmod(CLI::App& app, CommonFlags& common, PowmodFlags& flags) {
  app.add_option("file", flags.file, "By default, or if -, standard input")->type_name("FILE");
  app.add_flag("--hex", flags.hex, "Print the results in hexadecimal");
  add_device(app, common);
  app.footer(
      "A line has a base, an exponent and a modulus, in decimal or 0x-hexadecimal, with spaces,\n"
      "tabs, commas or semicolons between. A header and # comments are skipped.\n\n"
      "Example:\n  echo 2 100 1000000007 | cliffless powmod");
}

void add_run(CLI::App& app, RunFlags& flags) {
  add_precision(app, flags.precision);
  app.add_flag("--stats", flags.stats, "At exit, sum up the cuBLAS calls and what we gained");
  app.add_flag("--all-calls", flags.all_calls,
               "As --stats, and list each kind of call, who served it and why");
  app.add_flag("--verify", flags.verify,
               "Compare and time each kind of call that we serve against cuBLAS");
  app.add_flag("--tune", flags.tune, "At exit, time the candidates for each call, for later runs");
  app.add_option("--save-shapes", flags.shapes, "At exit, write the calls for bench --shapes")
      ->type_name("FILE");
  app.footer(
      "The program and its arguments follow the options, or --. Reports go to standard error.\n\n"
      "Example:\n  cliffless run --stats -- python train.py");
}

void add_tune(CLI::App& app, CommonFlags& common, TuneFlags& flags) {
  app.add_option("--device", common.device, "cuda or cuda:N")->type_name("NAME");
  app.add_option("--seconds", flags.seconds, "The most to take: 170")
      ->type_name("N")
      ->check(between(1, 3600));
  app.add_option("--shapes", flags.shapes,
                 "Measure the calls in a CSV file instead; - is standard input")
      ->type_name("FILE");
  app.add_flag("--linalg", flags.only_linalg,
               "Measure only the factorisations and solves, in seconds")
      ->excludes("--shapes");
  app.footer(
      "The GPU should be idle. The profile goes to CLIFFLESS_PROFILE, or else the cache "
      "directory.\n\n"
      "Examples:\n  cliffless tune\n  cliffless tune --shapes mine.csv");
}

void add_explain(CLI::App& app, CommonFlags& common, ExplainFlags& flags) {
  app.add_flag("--counters", flags.counters,
               "Also read the hardware's counters, by replaying a launch of each kernel");
  app.add_option("--range", flags.range, "Explain only the NVTX ranges of this name")
      ->type_name("NAME");
  app.add_option("--json", common.json, "Write the report as JSON; - is standard output")
      ->type_name("FILE");
  app.add_option("--html", flags.html, "Write it as a page with a timeline and charts")
      ->type_name("FILE");
  app.footer(
      "The program and its arguments follow the options, or --. The report goes to standard "
      "error.\n\nExamples:\n  cliffless explain -- ./a.out\n"
      "  cliffless explain --counters --html report.html -- python train.py");
}

/// Where the program begins in `cliffless LAUNCHER OPTIONS [--] PROGRAM ARGUMENTS`. CLI11 must not
/// see what follows, which it would split at commas and brackets.
int start_of_program(const CLI::App& launcher, int argc, char** argv) {
  if (argc < 2 || argv[1] != launcher.get_name()) return argc;
  int i = 2;
  while (i < argc && argv[i][0] == '-') {
    const std::string word = argv[i++];
    if (word == "--") break;
    const CLI::Option* option = launcher.get_option_no_throw(word);
    if (option == nullptr || option->get_items_expected_max() == 0) continue;
    if (i == argc || std::string_view(argv[i]) == "--")
      throw std::invalid_argument(word + " needs a " + option->get_type_name());
    ++i;
  }
  return i;
}

/// As a shell would take it again.
std::string command_line(std::span<char*> arguments) {
  std::string line = "cliffless";
  for (const std::string word : arguments.subspan(1)) {
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || std::string_view("-_.,:/=").find(c) != std::string_view::npos;
    };
    const bool plain = !word.empty() && std::ranges::all_of(word, is_plain);
    line += plain ? ' ' + word : " '" + CLI::detail::find_and_replace(word, "'", "'\\''") + "'";
  }
  return line;
}

int dispatch(int argc, char** argv) {
  CommonFlags common;
  BenchFlags bench_flags;
  CompareFlags compare_flags;
  ExplainFlags explain_flags;
  InspectFlags inspect_flags;
  PowmodFlags powmod_flags;
  ReportFlags report_flags;
  RunFlags run_flags;
  TuneFlags tune_flags;
  common.command = command_line({argv, static_cast<std::size_t>(argc)});

  CLI::App app("Times and tunes our kernels, runs a program with them, and explains slow CUDA code",
               "cliffless");
  app.set_version_flag("--version", std::string("cliffless ") + cliffless_version());
  app.require_subcommand(0, 1);
  CLI::App& info_app = *app.add_subcommand("info", "Describe the device, and measure its ceilings");
  add_common(info_app, common);
  info_app.footer("Example:\n  cliffless info --device cuda:1");
  CLI::App& bench_app =
      *app.add_subcommand("bench", "Check and time our kernels beside the peer and the limit");
  add_bench(bench_app, common, bench_flags);
  add_own_cases(bench_app, bench_flags);
  const auto add_operation = [&](const std::string& name, const std::string& help, auto add_flags) {
    CLI::App& operation = *bench_app.add_subcommand(name, help);
    add_flags(operation, bench_flags.cases);
    add_bench(operation, common, bench_flags);
    operation.callback([&bench_flags, name] { bench_flags.operation = name; });
  };
  add_operation("gemm", "Batched matrix products of your choice", add_gemm);
  add_operation("gemv", "Products of a matrix and a vector", add_gemv);
  add_operation("transpose", "Transpositions of your choice", add_transpose);
  add_operation("permute", "Permutations of any number of axes, beside a copy", add_permute);
  add_operation("linalg", "All the factorisations and solves", add_linalg);
  for (const char* name : linalg::operation_names)
    add_operation(name, "One operation of bench linalg", add_linalg);
  for (const char* name : bench::modular_names)
    add_operation(name, "That modular operation, beside OpenSSL", add_modular_cases);
  CLI::App& report_app = *app.add_subcommand("report", "Draw a benchmark's results as a page");
  add_report(report_app, report_flags);
  CLI::App& compare_app =
      *app.add_subcommand("compare", "Say what is faster or slower in a benchmark's new results");
  add_compare(compare_app, compare_flags);
  CLI::App& explain_app = *app.add_subcommand(
      "explain", "Run a program, and say why it is slow or its timings are wrong");
  add_explain(explain_app, common, explain_flags);
  CLI::App& inspect_app = *app.add_subcommand(
      "inspect", "List a file's kernels, and what will slow them; needs no GPU");
  add_inspect(inspect_app, common, inspect_flags);
  CLI::App& powmod_app =
      *app.add_subcommand("powmod", "Print base^exponent mod modulus for each line");
  add_powmod(powmod_app, common, powmod_flags);
  CLI::App& run_app =
      *app.add_subcommand("run", "Run a program with our kernels where they beat its cuBLAS");
  add_run(run_app, run_flags);
  CLI::App& tune_app =
      *app.add_subcommand("tune", "Measure this GPU, so that kernels are chosen to suit it");
  add_tune(tune_app, common, tune_flags);
  // Last, because subcommands would inherit it.
  app.footer("Examples:\n  cliffless bench\n  cliffless explain --help");

  const int own_arguments =
      std::min(start_of_program(run_app, argc, argv), start_of_program(explain_app, argc, argv));
  const std::vector<std::string> program(argv + own_arguments, argv + argc);
  try {
    app.parse(own_arguments, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_usage;
  }
  if (info_app) return info(common);
  if (inspect_app) return inspect(common, inspect_flags);
  if (bench_app) return bench(common, bench_flags);
  if (report_app) return draw(report_flags);
  if (compare_app) return compare(compare_flags);
  if (powmod_app) return powmod(common, powmod_flags);
  if (tune_app) return tune(common, tune_flags);
  if (run_app) run(run_flags, program);
  if (explain_app) explain(common, explain_flags, program);
  std::fputs(app.help().c_str(), stderr);
  return exit_usage;
}

}  // namespace
}  // namespace cliffless::cli

int main(int argc, char** argv) {
  using namespace cliffless::cli;
  try {
    return dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cliffless: %s\n", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? exit_usage : exit_failed;
  }
}
