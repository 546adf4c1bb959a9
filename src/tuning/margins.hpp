// How much quicker than cuBLAS we must look before we take a program's call. Too little brings
// losses where a model is wrong, and too much leaves gains untaken.
#pragma once

#include <span>

namespace cliffless::plan {

/// One problem, in cuBLAS and with the plan of ours that looks best. Times are microseconds.
struct Contest {
  int family;  ///< of cuBLAS's model
  double cublas_expected, cublas_measured;
  double our_expected, our_measured;
};

/// The margin that would have done best in these contests, and above all in the family's own.
float margin_for(int family, std::span<const Contest> contests);

}  // namespace cliffless::plan
