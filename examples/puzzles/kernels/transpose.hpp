// The textbook's transpositions. They queue on the default stream.
#pragma once

/// The matrices are square and row-major, and their rows start `stride` elements apart.
inline constexpr int side = 2048;

void copy_by_tiles(const float* in, float* out, int stride);
void transpose_naive(const float* in, float* out, int stride);
void transpose_tiled(const float* in, float* out, int stride);
void transpose_padded(const float* in, float* out, int stride);
void transpose_diagonal(const float* in, float* out, int stride);
