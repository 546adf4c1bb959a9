#include "binary/cubin.hpp"
#include "samples.hpp"

namespace cliffless::binary {
namespace {

using Mix = WithSamples<testing::Test>;

TEST_F(Mix, CountsLoadsAndFmasOnEveryArchitecture) {
  for (const char* name : {"oldest.cubin", "hopper.cubin", "newest.cubin"}) {
    const std::string cubin = sample(name);
    const auto kernels = read_kernels_in_full({cubin, "the file"}, {"spills"});
    ASSERT_EQ(kernels.size(), 1) << name;
    EXPECT_EQ(kernels[0].mix.load_bytes, 96 * 4) << name;
    EXPECT_GE(kernels[0].mix.fmas, 96) << name;
    EXPECT_FALSE(kernels[0].mix.is_pipelined) << name;
  }
}

}  // namespace
}  // namespace cliffless::binary
