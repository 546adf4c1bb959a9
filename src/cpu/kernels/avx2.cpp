// The kernels for AVX2 with FMA and F16C.
#include <immintrin.h>

#include <cstdint>

#include "cpu/kernels/table.hpp"

namespace cliffless::cpu {
namespace {

struct LeadingLanes {
  __m256i bits;
  int count;
};

/// Goes through memory, because the masked store takes tens of cycles on AMD processors.
template <class S, class T>
void store_leading(T* to, typename S::Vector values, int count) {
  if (count == S::lanes) return S::store(to, values);
  T all[S::lanes];
  S::store(all, values);
  copy_few<S::lanes / 2>(to, all, count);
}

struct Streaming {
  static void stream_line(char* to, const char* from) {
    for (int half = 0; half < 2; ++half) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(to) + half,
                          _mm256_load_si256(reinterpret_cast<const __m256i*>(from) + half));
    }
  }

  static void fence() { _mm_sfence(); }
};

struct Floats : Streaming {
  using Real = float;
  using Vector [[gnu::vector_size(32)]] = float;
  using Indices [[gnu::vector_size(32)]] = std::int32_t;
  using Words [[gnu::vector_size(32)]] = std::uint32_t;
  using Mask = LeadingLanes;
  static constexpr int lanes = 8;
  static constexpr int registers = 16;

  static Mask first(int count) {
    return {reinterpret_cast<__m256i>(Indices{0, 1, 2, 3, 4, 5, 6, 7} < count), count};
  }

  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm256_fmadd_ps(x, y, z); }

  static Vector select(Vector x, Vector y, Indices indices) {
    const auto within = reinterpret_cast<__m256i>(indices);
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(x, within),
                            _mm256_permutevar8x32_ps(y, within),
                            reinterpret_cast<__m256>(indices >= lanes));
  }

  static Vector load(const float* from) { return _mm256_loadu_ps(from); }
  static Vector load(const float* from, Mask mask) { return _mm256_maskload_ps(from, mask.bits); }
  static Vector load(const Half* from) { return _mm256_cvtph_ps(load_bits(from)); }

  static Vector load(const BFloat16* from) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_bits(from)), 16));
  }

  template <class T>
  static Vector load(const T* from, Mask mask) {
    T all[lanes] = {};
    copy_few<lanes>(all, from, mask.count);
    return load(all);
  }

  static void store(float* to, Vector values) { _mm256_storeu_ps(to, values); }

  static void store(Half* to, Vector values) {
    store_bits(to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
  }

  static void store(BFloat16* to, Vector values) {
    const auto words = reinterpret_cast<__m256i>(round_to_bfloat16<Words>(values));
    store_bits(to,
               _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
  }

  static void store(auto* to, Vector values, Mask mask) {
    store_leading<Floats>(to, values, mask.count);
  }

 private:
  static __m128i load_bits(const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  }

  static void store_bits(void* to, __m128i bits) {
    _mm_storeu_si128(static_cast<__m128i*>(to), bits);
  }
};

struct Doubles : Streaming {
  using Real = double;
  using Vector [[gnu::vector_size(32)]] = double;
  using Indices [[gnu::vector_size(32)]] = std::int64_t;
  using Mask = LeadingLanes;
  static constexpr int lanes = 4;
  static constexpr int registers = 16;

  static Mask first(int count) { return {Floats::first(2 * count).bits, count}; }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm256_fmadd_pd(x, y, z); }

  /// AVX2 has no variable shuffle of doubles across a vector, so this moves pairs of floats.
  static Vector select(Vector x, Vector y, Indices indices) {
    const Indices halves = (indices << 1) + (indices << 33) + (std::int64_t{1} << 32);
    return _mm256_castps_pd(Floats::select(_mm256_castpd_ps(x), _mm256_castpd_ps(y),
                                           reinterpret_cast<Floats::Indices>(halves)));
  }

  static Vector load(const double* from) { return _mm256_loadu_pd(from); }
  static Vector load(const double* from, Mask mask) { return _mm256_maskload_pd(from, mask.bits); }
  static void store(double* to, Vector values) { _mm256_storeu_pd(to, values); }

  static void store(double* to, Vector values, Mask mask) {
    store_leading<Doubles>(to, values, mask.count);
  }
};

}  // namespace

constinit const InstructionSet avx2 = make_instruction_set<Floats, Doubles>("avx2");

}  // namespace cliffless::cpu
