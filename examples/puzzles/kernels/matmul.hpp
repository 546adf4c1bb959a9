// Matrix products, from naive to register-blocked. They queue on the default stream.
#pragma once

/// c = a·b, all n×n and column-major.
struct Operands {
  const float* a;
  const float* b;
  float* c;
  int n;
};

enum class L1 { used, bypassed };

template <L1 Cache = L1::used>
void multiply_naive(Operands operands);

/// With a thread for each element of a tile.
template <int Tile, L1 Cache = L1::used>
void multiply_tiled(Operands operands);

void multiply_register_blocked(Operands operands);
