#include "linalg/place.hpp"

namespace cliffless::test {

const Place& place() {
  static const Place gpu{Device::cuda,
                         {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 21, 33, 64, 100, 131},
                         1500,
                         20'000,
                         [](const linalg::Call& call, const linalg::Options& options) {
                           static const auto& context = *new Context(Context::cuda());
                           linalg::run(context, call, options);
                         }};
  return gpu;
}

}  // namespace cliffless::test
