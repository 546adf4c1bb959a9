// The kernels for AVX-512 F, BW, DQ and VL.
#include <immintrin.h>

#include <cstdint>

#include "cpu/kernels/table.hpp"

namespace cliffless::cpu {
namespace {

struct Streaming {
  static void stream_line(char* to, const char* from) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), _mm512_load_si512(from));
  }

  static void fence() { _mm_sfence(); }
};

struct FourFloats : Streaming {
  using Real = float;
  using Vector [[gnu::vector_size(16)]] = float;
  using Mask = __mmask8;
  static constexpr int lanes = 4;
  static constexpr int registers = 32;

  static Mask first(int count) { return static_cast<Mask>((1U << count) - 1); }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm_fmadd_ps(x, y, z); }
  static Vector load(const float* from, Mask mask) { return _mm_maskz_loadu_ps(mask, from); }
  static void store(float* to, Vector values, Mask mask) { _mm_mask_storeu_ps(to, mask, values); }
};

struct EightFloats : Streaming {
  using Real = float;
  using Vector [[gnu::vector_size(32)]] = float;
  using Mask = __mmask8;
  using Narrower = FourFloats;
  static constexpr int lanes = 8;
  static constexpr int registers = 32;

  static Mask first(int count) { return static_cast<Mask>((1U << count) - 1); }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm256_fmadd_ps(x, y, z); }
  static Vector load(const float* from, Mask mask) { return _mm256_maskz_loadu_ps(mask, from); }
  static void store(float* to, Vector values, Mask mask) {
    _mm256_mask_storeu_ps(to, mask, values);
  }
};

struct FourDoubles : Streaming {
  using Real = double;
  using Vector [[gnu::vector_size(32)]] = double;
  using Mask = __mmask8;
  static constexpr int lanes = 4;
  static constexpr int registers = 32;

  static Mask first(int count) { return static_cast<Mask>((1U << count) - 1); }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm256_fmadd_pd(x, y, z); }
  static Vector load(const double* from, Mask mask) { return _mm256_maskz_loadu_pd(mask, from); }
  static void store(double* to, Vector values, Mask mask) {
    _mm256_mask_storeu_pd(to, mask, values);
  }
};

struct Floats : Streaming {
  using Real = float;
  using Vector [[gnu::vector_size(64)]] = float;
  using Indices [[gnu::vector_size(64)]] = std::int32_t;
  using Words [[gnu::vector_size(64)]] = std::uint32_t;
  using Mask = __mmask16;
  using Narrower = EightFloats;
  static constexpr int lanes = 16;
  static constexpr int registers = 32;
  static constexpr Mask all = 0xffff;

  static Mask first(int count) { return static_cast<Mask>((1U << count) - 1); }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm512_fmadd_ps(x, y, z); }

  static Vector select(Vector x, Vector y, Indices indices) {
    return _mm512_permutex2var_ps(x, reinterpret_cast<__m512i>(indices), y);
  }

  static Vector load(const float* from) { return _mm512_loadu_ps(from); }
  static Vector load(const float* from, Mask mask) { return _mm512_maskz_loadu_ps(mask, from); }

  static Vector load(const Half* from, Mask mask = all) {
    return _mm512_maskz_cvtph_ps(all, _mm256_maskz_loadu_epi16(mask, from));
  }

  static Vector load(const BFloat16* from, Mask mask = all) {
    const __m512i words = _mm512_maskz_cvtepu16_epi32(all, _mm256_maskz_loadu_epi16(mask, from));
    return reinterpret_cast<Vector>(reinterpret_cast<Words>(words) << 16);
  }

  static void store(float* to, Vector values) { _mm512_storeu_ps(to, values); }
  static void store(float* to, Vector values, Mask mask) {
    _mm512_mask_storeu_ps(to, mask, values);
  }

  static void store(Half* to, Vector values, Mask mask = all) {
    _mm256_mask_storeu_epi16(to, mask,
                             _mm512_maskz_cvtps_ph(all, values, _MM_FROUND_TO_NEAREST_INT));
  }

  static void store(BFloat16* to, Vector values, Mask mask = all) {
    const auto words = reinterpret_cast<__m512i>(round_to_bfloat16<Words>(values));
    _mm256_mask_storeu_epi16(to, mask, _mm512_maskz_cvtepi32_epi16(all, words));
  }
};

struct Doubles : Streaming {
  using Real = double;
  using Vector [[gnu::vector_size(64)]] = double;
  using Indices [[gnu::vector_size(64)]] = std::int64_t;
  using Mask = __mmask8;
  using Narrower = FourDoubles;
  static constexpr int lanes = 8;
  static constexpr int registers = 32;

  static Mask first(int count) { return static_cast<Mask>((1U << count) - 1); }
  static Vector multiply_add(Vector x, Vector y, Vector z) { return _mm512_fmadd_pd(x, y, z); }

  static Vector select(Vector x, Vector y, Indices indices) {
    return _mm512_permutex2var_pd(x, reinterpret_cast<__m512i>(indices), y);
  }

  static Vector load(const double* from) { return _mm512_loadu_pd(from); }
  static Vector load(const double* from, Mask mask) { return _mm512_maskz_loadu_pd(mask, from); }
  static void store(double* to, Vector values) { _mm512_storeu_pd(to, values); }
  static void store(double* to, Vector values, Mask mask) {
    _mm512_mask_storeu_pd(to, mask, values);
  }
};

}  // namespace

constinit const InstructionSet avx512 = make_instruction_set<Floats, Doubles>("avx512");

}  // namespace cliffless::cpu
