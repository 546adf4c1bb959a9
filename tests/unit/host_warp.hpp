// A warp as a thread group (modular/words.hpp), on the host: a word is a vector of all 32 lanes'
// limbs.
#pragma once

#include <array>
#include <cstdint>

#include "modular/words.hpp"

namespace cliffless::modular {

struct HostWarp {
  static constexpr int members = 32;
  using Word = Limb __attribute__((vector_size(members * sizeof(Limb))));
  using Mask = std::int32_t __attribute__((vector_size(sizeof(Word))));

  using Memory = Limb*;
  static Limb* limbs_in(Memory memory) { return memory; }

  template <class Value>
  static Word each_lane(const Value& value_of) {
    Word word = {};
    for (int lane = 0; lane < members; ++lane) word[lane] = value_of(lane);
    return word;
  }

  static Word lane() {
    return each_lane([](int lane) { return lane; });
  }
  static void synchronize() {}

  static Word load_if(Mask wanted, const Limb* limbs, Word index) {
    return each_lane([&](int lane) { return wanted[lane] != 0 ? limbs[index[lane]] : 0; });
  }
  static void store_if(Mask wanted, Limb* limbs, Word index, Word value) {
    for (int lane = 0; lane < members; ++lane) {
      if (wanted[lane] != 0) limbs[index[lane]] = value[lane];
    }
  }
  static Word load(const Limb* limbs, Word index) { return load_if(~Mask{}, limbs, index); }
  static void store(Limb* limbs, Word index, Word value) { store_if(~Mask{}, limbs, index, value); }

  static Array<Word, 2> load_pair(const Limb* limbs, Word index) {
    return {load(limbs, 2 * index), load(limbs + 1, 2 * index)};
  }
  static void store_pair(Limb* limbs, Word index, const Array<Word, 2>& pair) {
    for (int i = 0; i < 2; ++i) store(limbs + i, 2 * index, pair[i]);
  }
  static void store_half(Limb* limbs, Word index, Word value) {
    for (int lane = 0; lane < members; ++lane) {
      const Limb shift = index[lane] % 2 * 16;
      Limb& limb = limbs[index[lane] / 2];
      limb = (limb & ~(0xFFFFU << shift)) | (value[lane] & 0xFFFF) << shift;
    }
  }

  static Array<Word, 4> load_vector(const Limb* limbs, Word index) {
    return {load(limbs, 4 * index), load(limbs + 1, 4 * index), load(limbs + 2, 4 * index),
            load(limbs + 3, 4 * index)};
  }
  static void store_vector(Limb* limbs, Word index, const Array<Word, 4>& vector) {
    for (int i = 0; i < 4; ++i) store(limbs + i, 4 * index, vector[i]);
  }
  static Array<Word, 4> load_matrices(const Limb* limbs, Word index) {
    Array<Word, 4> x;
    for (Limb i = 0; i < 4; ++i)
      x[i] = load(limbs, 4 * shuffle(index, lane() / 4 + 8 * i) + lane() % 4);
    return x;
  }

  template <class T>
  using ForEachLane = std::array<T, members>;
  template <class T>
  static T& own(ForEachLane<T>& states, Limb lane) {
    return states[lane];
  }
  template <class Function, class... Words>
  static void for_each_lane(const Function& function, Words... words) {
    for (int lane = 0; lane < members; ++lane) function(Limb{words[lane]}...);
  }
  template <class Function>
  static Word map(const Function& function, Word word) {
    return each_lane([&](int lane) { return function(word[lane]); });
  }

  static Wide<Word> multiply_add(Word x, Word y, Wide<Word> addend) {
    for (int lane = 0; lane < members; ++lane) {
      const Wide<Limb> sum =
          OneThread::multiply_add(x[lane], y[lane], {addend.low[lane], addend.high[lane]});
      addend.low[lane] = sum.low;
      addend.high[lane] = sum.high;
    }
    return addend;
  }

  static Word shuffle(Word word, Word from) {
    return each_lane([&](int lane) { return word[from[lane]]; });
  }
  static bool any(Mask votes) { return ballot(votes) != 0; }

  static Limb ballot(Mask votes) {
    Limb bits = 0;
    for (int lane = 0; lane < members; ++lane) bits |= (votes[lane] != 0 ? 1U : 0U) << lane;
    return bits;
  }

  static Word permute(Word low, Word high, Limb choice) {
    return each_lane([&](int lane) {
      const std::uint64_t both = std::uint64_t{high[lane]} << 32 | low[lane];
      Limb result = 0;
      for (int i = 0; i < 4; ++i) result |= (both >> 8 * (choice >> 4 * i & 7) & 0xFF) << 8 * i;
      return result;
    });
  }

  /// PTX's mma.m16n8k32 on unsigned bytes.
  static void multiply_bytes(Array<Word, 4>& sums, const Array<Word, 4>& left,
                             const Array<Word, 2>& right) {
    std::array<std::array<std::uint8_t, 32>, 16> rows{};
    std::array<std::array<std::uint8_t, 32>, 8> columns{};
    for (int lane = 0; lane < members; ++lane) {
      const auto place = [&](auto& lines, int first_line, int half, Limb bytes) {
        __builtin_memcpy(&lines[first_line + lane / 4][16 * half + 4 * (lane % 4)], &bytes, 4);
      };
      for (int i = 0; i < 4; ++i) place(rows, 8 * (i % 2), i / 2, left[i][lane]);
      for (int i = 0; i < 2; ++i) place(columns, 0, i, right[i][lane]);
    }
    for (int i = 0; i < 4; ++i) {
      sums[i] += each_lane([&](int lane) {
        const auto& row = rows[lane / 4 + 8 * (i / 2)];
        const auto& column = columns[2 * (lane % 4) + i % 2];
        Limb sum = 0;
        for (int k = 0; k < 32; ++k) sum += row[k] * column[k];
        return sum;
      });
    }
  }
};

}  // namespace cliffless::modular
