#include "powmod.hpp"

namespace {

template <int Bits, int Unroll>
__global__ void one_thread_a_number(Operands<Bits> operands) {
  const auto [bases, exponents, moduli, results, count] = operands;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) results[i] = Montgomery<Bits, Unroll>(moduli[i]).power(bases[i], exponents[i]);
}

}  // namespace

template <int Bits, int Unroll>
void power_by_threads(Operands<Bits> operands, cudaStream_t stream) {
  constexpr int block = 64;
  one_thread_a_number<Bits, Unroll>
      <<<(operands.count - 1) / block + 1, block, 0, stream>>>(operands);
}

template void power_by_threads<512, 16>(Operands<512>, cudaStream_t);
template void power_by_threads<1024, 16>(Operands<1024>, cudaStream_t);
template void power_by_threads<1024, 32>(Operands<1024>, cudaStream_t);
template void power_by_threads<2048, 16>(Operands<2048>, cudaStream_t);
template void power_by_threads<2048, 64>(Operands<2048>, cudaStream_t);
