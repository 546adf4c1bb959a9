// Runs the cliffless command in a directory of its own, with no GPU in sight.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

class Command : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "cliffless-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    directory_ = pattern;
  }

  void TearDown() override { std::filesystem::remove_all(directory_); }

  /// Runs a shell script in which "$cliffless" is the command. Returns its exit status.
  int shell(const std::string& script) {
    const std::string line =
        fmt::format("cd '{}'; export CUDA_VISIBLE_DEVICES=; cliffless='{}'; {{ {}; }} >out 2>err",
                    directory_.string(), CLIFFLESS_COMMAND, script);
    return WEXITSTATUS(std::system(line.c_str()));  // NOLINT(bugprone-command-processor)
  }

  int run(const std::string& arguments) { return shell("\"$cliffless\" " + arguments); }

  [[nodiscard]] std::string read(const std::string& name) const {
    return (std::ostringstream() << std::ifstream(directory_ / name).rdbuf()).str();
  }

  void write(const std::string& name, const std::string& content) const {
    std::ofstream(directory_ / name, std::ios::binary) << content;
  }

  void expect_refusal(const std::string& arguments, int status, const char* message) {
    EXPECT_EQ(run(arguments), status) << arguments;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message, read("err"));
    EXPECT_EQ(read("out"), "");
  }

 private:
  std::filesystem::path directory_;
};
