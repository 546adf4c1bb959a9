// Moving one block's share of an operand between global and shared memory; see plan/staging.hpp.
#pragma once

#include <cstdint>

#include "cuda/batched/arguments.hpp"
#include "cuda/ptx/async_copy.cuh"
#include "cuda/ptx/bulk_copy.cuh"
#include "cuda/tiles/element.cuh"

namespace cliffless::cuda {

enum class Direction { load, store };

/// The matrices of one block.
struct Share {
  SharedAddress shared;
  std::int64_t first;
  int count;
  std::int64_t margin;  ///< the matrices before them or after them, whichever are fewer

  __device__ SharedAddress bulk_barrier() const { return shared; }
};

/// The same datum at both ends of a copy.
struct Ends {
  SharedAddress shared;
  GlobalAddress global;

  __device__ Ends operator+(int bytes) const { return {shared + bytes, global + bytes}; }
  __device__ int phase() const { return static_cast<int>(shared % plan::chunk_bytes); }

  template <Direction direction, class Word>
  __device__ void move() const {
    if constexpr (direction == Direction::load) {
      ptx::copy_async<Word>(shared, global);
    } else {
      element_at<Word>(global) = element_at<Word>(shared);
    }
  }
};

template <class T>
class Stage {
 public:
  __device__ Stage(const StagedOperand& operand, const Share& share)
      : operand_(operand.global), staging_(operand.staging), share_(share) {
    first_.global = global_address(operand_.data) + share.first * staging_.matrix_stride;
    first_.shared = share.shared + staging_.offset + (staging_.listed ? 0 : phase(first_.global));
  }

  /// Starts to fill the table of a listed operand.
  __device__ void list_matrices(const Batch& batch) const {
    if (!staging_.listed) return;
#pragma unroll 1
    for (int matrix = threadIdx.x; matrix < share_.count; matrix += blockDim.x) {
      const std::int64_t offset = batch_offset(operand_, batch, share_.first + matrix);
      if (operand_.indirect) {
        ptx::copy_async<GlobalAddress>(table_entry(matrix), first_.global + offset * sizeof(GlobalAddress));
      } else {
        element_at<GlobalAddress>(table_entry(matrix)) = first_.global + offset * element_bytes;
      }
    }
  }

  /// Every thread of the block calls this. Loads are only started.
  template <Direction direction>
  __device__ void copy(bool bulk) const {
    if (staging_.copy == plan::Copy::span) {
      copy_span<direction>(bulk);
    } else if (staging_.listed) {
      copy_lines<direction, true>();
    } else {
      copy_lines<direction, false>();
    }
  }

  /// Where a matrix lies in shared memory, once listed_phase() is added.
  __device__ SharedMatrix in_shared(int matrix) const {
    return {first_.shared + matrix * staging_.matrix_pitch, staging_.row_pitch, staging_.col_pitch};
  }

  __device__ int listed_phase(int matrix) const {
    return staging_.listed ? phase(element_at<GlobalAddress>(table_entry(matrix))) : 0;
  }

 private:
  static constexpr int chunk_bytes = plan::chunk_bytes;
  static constexpr int element_bytes = sizeof(T);

  /// A copy that a thread may have to make.
  struct Move {
    Ends ends;
    int bytes;  ///< none if not positive
  };

  /// An index has no sign, which saves a multiplication.
  __device__ static std::int64_t times(unsigned index, std::int64_t stride) { return index * stride; }

  __device__ int phase(GlobalAddress address) const {
    return static_cast<int>(address) & staging_.phase_mask;
  }

  __device__ SharedAddress table_entry(int matrix) const {
    return share_.shared + staging_.table_offset + matrix * int{sizeof(GlobalAddress)};
  }

  /// Whether a load may run on to a chunk's boundary, and yet stay within the operand.
  template <Direction direction>
  __device__ bool widens() const {
    return direction == Direction::load && share_.margin * staging_.matrix_stride >= chunk_bytes;
  }

  template <Direction direction>
  __device__ void copy_span(bool bulk) const {
    const int member = threadIdx.x;
    const int members = bulk ? plan::warp_size : blockDim.x;
    if (member >= members) return;
    // Counted from the chunk in which the span starts.
    const Ends base = first_ + -first_.phase();
    const int begin = first_.phase();
    const int end = begin + (share_.count - 1) * staging_.matrix_pitch + staging_.line_bytes;
    int body_begin = 0;
    int body_bytes = round_up(static_cast<unsigned>(end), chunk_bytes);
    if (!widens<direction>()) {
      body_begin = min(begin == 0 ? 0 : chunk_bytes, end);
      body_bytes = max((end & -chunk_bytes) - body_begin, 0);
      // The edges have fewer elements than a warp has threads.
      const int at = begin + member * element_bytes;
      if (at < end - body_bytes) (base + (at < body_begin ? at : at + body_bytes)).template move<direction, Bits<T>>();
    }

    const Ends body = base + body_begin;
    if (!bulk) {
#pragma unroll 1
      for (int at = member * chunk_bytes; at < body_bytes; at += members * chunk_bytes) (body + at).template move<direction, uint4>();
    } else if (member == 0 && body_bytes > 0) {
      if constexpr (direction == Direction::load) {
        ptx::bulk_load(body.shared, body.global, body_bytes, share_.bulk_barrier());
      } else {
        ptx::bulk_store(body.global, body.shared, body_bytes);
      }
    }
  }

  template <Direction direction, bool listed>
  __device__ void copy_lines() const {
    if (staging_.copy == plan::Copy::elements) {
      walk<direction, listed, Bits<T>>(staging_.body, [this](Ends line, int element) {
        return Move{{line.shared + element * element_bytes, line.global + times(element, staging_.element_stride)}, element_bytes};
      });
      return;
    }

    if (staging_.edges.positions == 0 && staging_.line_bytes % chunk_bytes == 0) {
      walk<direction, listed, uint4>(staging_.body, [](Ends line, int chunk) {
        return Move{line + chunk * chunk_bytes, chunk_bytes};
      });
      return;
    }

    const int bytes = staging_.line_bytes;
    const bool widened = !listed && widens<direction>();
    walk<direction, listed, uint4>(staging_.body, [=](Ends line, int chunk) {
      const int at = chunk * chunk_bytes - line.phase();
      return Move{line + at, at >= 0 || widened ? bytes - at : 0};
    });
    if (widened) return;
    walk<direction, listed, Bits<T>>(staging_.edges, [=](Ends line, int element) {
      const int head = -line.phase() & (chunk_bytes - 1);
      int at = element * element_bytes;
      if (direction == Direction::load) return Move{line + at, min(head, bytes) - at};
      if (at >= head) at += max(bytes - head, 0) & -chunk_bytes;
      return Move{line + at, bytes - at};
    });
  }

  /// Makes the move that `move_of(start of a line, word)` names, for every word of every line.
  template <Direction direction, bool listed, class Word, class MoveOf>
  __device__ void walk(const plan::Walk& walk, const MoveOf& move_of) const {
    // There is no asynchronous copy of two bytes, so keep several plain loads in flight instead.
    constexpr int in_flight = direction == Direction::load && sizeof(Word) == 2 ? 4 : 1;
    const int items = (staging_.matrix_pitch == 0 ? 1 : share_.count) * staging_.items_per_matrix;
#pragma unroll 1
    for (int position = threadIdx.x; position < walk.positions; position += blockDim.x) {
      const auto [words, inner_item] = walk.interleaved.divide(position);
      const auto [lines, word] = walk.words.divide(words);
      const auto [outer_item, line] = staging_.lines_per_item.divide(lines);
      int item = inner_item + outer_item;
      const std::int64_t line_offset = times(line, staging_.line_stride);
      Ends start{first_.shared + item * staging_.item_pitch + line * staging_.line_pitch,
                 first_.global + times(item, staging_.item_stride) + line_offset};
#pragma unroll 1
      while (item < items) {
        Move moves[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; ++i) {
          Ends ends = start;
          if constexpr (listed) {
            GlobalAddress matrix = element_at<GlobalAddress>(table_entry(min(item, items - 1)));
            ends = {start.shared + phase(matrix), matrix + line_offset};
          }
          moves[i] = move_of(ends, word);
          if (in_flight > 1 && item >= items) moves[i].bytes = 0;
          item += walk.items_at_once;
          start.shared += walk.shared_step;
          start.global += walk.global_step;
        }
        make<direction, Word>(moves);
      }
    }
  }

  template <Direction direction, class Word, int count>
  __device__ static void make(const Move (&moves)[count]) {
    if constexpr (count > 1) {
      Word values[count];
#pragma unroll
      for (int i = 0; i < count; ++i) {
 if (moves[i].bytes > 0) values[i] = element_at<Word>(moves[i].ends.global);
}
#pragma unroll
      for (int i = 0; i < count; ++i) {
 if (moves[i].bytes > 0) element_at<Word>(moves[i].ends.shared) = values[i];
}
    } else if constexpr (direction == Direction::load && sizeof(Word) == chunk_bytes) {
      const auto& [ends, bytes] = moves[0];
      if (bytes >= chunk_bytes) {
        ends.template move<direction, Word>();
      } else if (bytes > 0) {
        ptx::copy_async_part(ends.shared, ends.global, bytes);
      }
    } else {
      if (moves[0].bytes >= int{sizeof(Word)}) moves[0].ends.template move<direction, Word>();
    }
  }

  const Operand& operand_;
  const plan::Staging& staging_;
  const Share share_;
  Ends first_;
};

}  // namespace cliffless::cuda
