// Compiled twice, with CLIFFLESS_NAME for the function's name.
#include "specimen.cuh"

namespace specimens {
namespace {

__global__ void scale(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

}  // namespace

void CLIFFLESS_NAME(float* data, int count) { scale<<<count / 256, 256>>>(data); }

}  // namespace specimens
