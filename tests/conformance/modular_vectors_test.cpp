// BoringSSL's known answers, which are not part of this repository.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

struct KnownAnswer {
  ModularItem item;
  Number result;
};

/// Stanzas of hexadecimal lines such as "A = -1f", where A^E mod M = ModExp.
std::vector<KnownAnswer> read_answers(const std::filesystem::path& path) {
  std::vector<KnownAnswer> answers;
  std::map<std::string, Number> stanza;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string key;
    std::string equals;
    std::string value;
    if (line.starts_with('#') || !(std::istringstream(line) >> key >> equals >> value)) continue;
    stanza[key] = Number(value, 16);
    if (stanza.size() < 4) continue;
    Number& base = stanza.at("A");
    const Number& modulus = stanza.at("M");
    if (base < 0) base = base % modulus + modulus;
    answers.push_back({{base, stanza.at("E"), modulus}, stanza.at("ModExp")});
    stanza.clear();
  }
  return answers;
}

using ModularVectors = ModularTest;

TEST_P(ModularVectors, GiveTheKnownAnswers) {
  const char* named = std::getenv("CLIFFLESS_TEST_VECTORS");
  const bool is_named = named != nullptr && *named != '\0';
  const auto path =
      std::filesystem::path(is_named ? named : CLIFFLESS_USUAL_VECTORS) / "mod_exp_tests.txt";
  if (!is_named && !std::filesystem::exists(path))
    GTEST_SKIP() << "CLIFFLESS_TEST_VECTORS names no directory, and there is no " << path;
  const std::vector<KnownAnswer> answers = some_of(read_answers(path));
  ASSERT_FALSE(answers.empty()) << "no cases could be read from " << path;

  for (const Operation operation : {Operation::powmod, Operation::secret_powmod}) {
    ModularCase together{.operation = operation};
    std::vector<Number> results;
    for (const auto& [item, result] : answers) {
      const ModularCase alone{.operation = operation, .pool = {item}};
      ASSERT_TRUE(ModularTrial(device(), alone).passes(context(), {&result, 1}));
      together.pool.push_back(item);
      results.push_back(result);
    }
    EXPECT_TRUE(ModularTrial(device(), together, all_on_host).passes(context(), results));
  }
}

CLIFFLESS_TEST_ON(ModularVectors, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
