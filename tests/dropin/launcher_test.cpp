// `cliffless run` must not change a program that never uses CUDA, whether it waits for it or not.
#include <csignal>

#include "report.hpp"
#include "tools/command.hpp"

namespace {

class Launcher : public Command, public testing::WithParamInterface<const char*> {
 protected:
  /// In the script, `run` is the launcher with the parameter's flags.
  int launch(const std::string& script) {
    return shell(fmt::format(R"(run() {{ "$cliffless" run {} "$@"; }}; {})", GetParam(), script));
  }

  /// Starts `sh -c script` in the background, and returns once it has made the file `ready`.
  static std::string in_background(const std::string& script) {
    return fmt::format(
        R"("$cliffless" run {} sh -c '{}' & until [ -s ready ]; do sleep 0.01; done)", GetParam(),
        script);
  }
};

INSTANTIATE_TEST_SUITE_P(, Launcher, testing::Values("--", "--stats"),
                         [](const auto& each) { return each.index == 0 ? "plain" : "stats"; });

TEST_P(Launcher, KeepsArguments) {
  EXPECT_EQ(launch(R"(run printf '<%s>' '' 'a b' --help -- '[1,2]' --stats '$x' run)"), 0);
  EXPECT_EQ(read("out"), "<><a b><--help><--><[1,2]><--stats><$x><run>");
}

TEST_P(Launcher, HandsOnThePrecision) {
  const auto with = [&](const char* precision) {
    return shell(fmt::format(R"("$cliffless" run --precision {} {} printenv CLIFFLESS_PRECISION)",
                             precision, GetParam()));
  };
  EXPECT_EQ(with("split"), 0);
  EXPECT_EQ(read("out"), "split\n");
  EXPECT_EQ(with("half"), 2);
  EXPECT_EQ(read("out"), "");
}

TEST_P(Launcher, KeepsStreamsAndStatus) {
  EXPECT_EQ(launch("echo in | run sh -c 'cat; echo problem >&2; exit 42'"), 42);
  EXPECT_EQ(read("out"), "in\n");
  EXPECT_TRUE(read("err").starts_with("problem\n"));
}

TEST_P(Launcher, PassesOnNoDescriptorOfItsOwn) {
  EXPECT_EQ(launch("ls /proc/self/fd <&- >before; run ls /proc/self/fd <&- >after"), 0);
  EXPECT_EQ(read("after"), read("before"));
}

TEST_P(Launcher, DiesOfTheProgramsSignal) {
  EXPECT_EQ(shell(fmt::format(R"(perl -e 'system @ARGV; print $?' "$cliffless" run {} )"
                              R"(sh -c 'kill -USR1 $$')",
                              GetParam())),
            0);
  EXPECT_EQ(read("out"), std::to_string(SIGUSR1));
}

TEST_P(Launcher, PassesSignalsOn) {
  EXPECT_EQ(
      launch(in_background(R"(trap "exit 7" TERM; echo >ready; while :; do sleep 0.01; done)") +
             "; kill $!; wait $!"),
      7);
}

TEST_P(Launcher, TakesTheProgramAlongWhenKilled) {
  EXPECT_EQ(launch("mkfifo held; cat held & reader=$!; " +
                   in_background("exec 3>held; echo >ready; sleep 20 3>&-; echo survived >&3") +
                   "; kill -KILL $!; wait $reader"),
            0);
  EXPECT_EQ(read("out"), "");
}

TEST_P(Launcher, KeepsIgnoredSignalsAndCores) {
  const std::string show = "grep -E 'SigIgn|SigBlk|Cpus_allowed:' /proc/self/status";
  EXPECT_EQ(shell(fmt::format(R"(export OMP_PROC_BIND=true; as="env --ignore-signal=HUP,CHLD"; )"
                              R"($as {0} >before; $as "$cliffless" run {1} {0} >after)",
                              show, GetParam())),
            0);
  EXPECT_EQ(read("after"), read("before"));
}

TEST_P(Launcher, LoadsNothingButTheDropIn) {
  const std::string list = "cat /proc/self/maps | grep -o '[^/]*[.]so.*' | sort -u";
  launch(list + " >before; run " + list + " | comm -13 before -");
  EXPECT_EQ(read("out"), "libcliffless_dropin.so\n");
}

TEST_P(Launcher, SaysWhyAProgramDoesNotStart) {
  EXPECT_EQ(launch("run no-such-program"), 127);
  EXPECT_EQ(read("err"), "cliffless: cannot run no-such-program: No such file or directory\n");
  EXPECT_EQ(launch("touch plain; run ./plain"), 126);
  EXPECT_EQ(launch("run"), 2);
  EXPECT_TRUE(has_line(read("err"), "name the program"));
}

TEST_F(Command, RunSaysPlainlyThatNoCallWasSeen) {
  EXPECT_EQ(run("run --stats --verify true"), 0);
  EXPECT_TRUE(has_line(read("err"), "no cuBLAS call was seen"));
  EXPECT_TRUE(has_line(read("err"), "nothing to verify"));
  EXPECT_EQ(run("run true"), 0);
  EXPECT_EQ(read("err"), "");
}

TEST_F(Command, RunWorksFromADirectoryWithASpace) {
  EXPECT_EQ(shell(R"(mkdir 'a b'; cp "$bin"/../lib/libcliffless[._]*so* 'a b'; )"
                  R"(LD_LIBRARY_PATH="$PWD/a b" "$cliffless" run cat /proc/self/maps)"),
            0);
  EXPECT_TRUE(has_line(read("out"), "a b/libcliffless_dropin.so"));
  EXPECT_EQ(read("err"), "");
}

}  // namespace
