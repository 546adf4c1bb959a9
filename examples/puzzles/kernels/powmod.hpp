// Modular powers with one thread for each.
#pragma once

#include <cuda_runtime_api.h>

#include "montgomery.hpp"

template <int Bits>
struct Operands {
  const Number<Bits>* bases;
  const Number<Bits>* exponents;
  const Number<Bits>* moduli;
  Number<Bits>* results;
  int count;
};

template <int Bits, int Unroll>
void power_by_threads(Operands<Bits> operands, cudaStream_t stream);
