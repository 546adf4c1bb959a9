// What the tests of modular arithmetic share.
#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "support/modular_trial.hpp"
#include "support/settings.hpp"

namespace cliffless::test {

class ModularTest : public DeviceTest {
 protected:
  static bool is_gpu() { return device() == Device::cuda; }

  /// All of them, or a random choice if CLIFFLESS_TEST_CASES asks for fewer.
  template <class T>
  std::vector<T> some_of(std::vector<T> all) {
    const std::int64_t count = case_count(std::ssize(all));
    if (count >= std::ssize(all)) return all;
    random.shuffle(all);
    all.resize(count);
    return all;
  }

  std::vector<int> modulus_widths() {
    std::vector<int> all(max_modulus_limbs);
    std::iota(all.begin(), all.end(), 1);
    return some_of(all);
  }

  Operation any_operation() { return all_operations[random.uniform(0, all_operations.size() - 1)]; }

  Random random{seed_of_this_test()};

 private:
  static std::uint64_t seed_of_this_test() {
    const std::string_view name = testing::UnitTest::GetInstance()->current_test_info()->name();
    return std::accumulate(name.begin(), name.end(), std::uint64_t(test_seed()), random_bits);
  }
};

}  // namespace cliffless::test
