#include "linalg/place.hpp"

namespace cliffless::test {

const Place& place() {
  static const Place cpu{Device::cpu,
                         {1, 2, 3, 4, 5, 6, 7, 8, 9, 21},
                         400,
                         700,
                         [](const linalg::Call& call, const linalg::Options& options) {
                           linalg::run(Context::cpu({.threads = 3}), call, options);
                         }};
  return cpu;
}

}  // namespace cliffless::test
