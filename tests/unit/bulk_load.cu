// Compiled for sm_120 by the test BulkLoad.CallsNothingInTheDriver.
#include "device/ptx/bulk_copy.cuh"

__global__ void load(cliffless::cuda::SharedAddress to, cliffless::cuda::GlobalAddress from,
                     int bytes) {
  cliffless::cuda::ptx::bulk_load(to, from, bytes, to + bytes);
}
