// The files that make_samples compiles.
#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>
#include <string>

#ifndef CLIFFLESS_SAMPLES
#define CLIFFLESS_SAMPLES ""
#endif

inline std::string sample_path(const std::string& name) { return CLIFFLESS_SAMPLES "/" + name; }

inline std::string sample(const std::string& name) {
  return (std::ostringstream() << std::ifstream(sample_path(name), std::ios::binary).rdbuf()).str();
}

template <class Fixture>
class WithSamples : public Fixture {
 protected:
  void SetUp() override {
    Fixture::SetUp();
    if (std::string(CLIFFLESS_SAMPLES).empty()) GTEST_SKIP() << "there is no nvcc to make samples";
  }
};
