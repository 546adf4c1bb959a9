#include <gtest/gtest.h>
#include <malloc.h>

int main(int argc, char** argv) {
  // Reuse freed memory: faulting in fresh pages for every case takes longer than checking it.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  // A death test then runs in a fresh process. Neither CUDA nor OpenMP survives a plain fork.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
