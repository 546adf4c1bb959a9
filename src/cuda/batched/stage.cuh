// Moving one block's share of an operand between global and shared memory; see plan/staging.hpp.
#pragma once

#include <cstdint>

#include "cuda/batched/arguments.hpp"
#include "cuda/batched/moves.cuh"
#include "cuda/ptx/bulk_copy.cuh"
#include "cuda/tiles/element.cuh"

namespace cliffless::cuda {

/// The matrices of one block.
struct Share {
  SharedAddress shared;
  std::int64_t first;
  int count;
  std::int64_t margin;  ///< the matrices before them or after them, whichever are fewer

  __device__ SharedAddress bulk_barrier() const { return shared; }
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
        ptx::copy_async<GlobalAddress>(table_entry(matrix), first_.global + offset * sizeof(void*));
      } else {
        element_at<GlobalAddress>(table_entry(matrix)) = first_.global + offset * element_bytes;
      }
    }
  }

  /// Starts the copy. Every thread that copies calls this.
  template <Direction direction>
  __device__ void copy(bool bulk) const {
    if (staging_.listed && !staging_.one_by_one) return copy_lines<direction, true>(first_, share_.count);
    const int turns = staging_.one_by_one ? share_.count : 1;
    const int matrices = staging_.one_by_one || staging_.matrix_pitch == 0 ? 1 : share_.count;
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
      const Ends start = staging_.listed ? listed_ends(turn) : strided_ends(turn);
      if (staging_.copy == plan::Copy::span) {
        copy_span<direction>(start, span_bytes(matrices), bulk);
      } else {
        copy_lines<direction, false>(start, matrices * staging_.items_per_matrix);
      }
    }
  }

  /// The short way, for one thread: a span whose chunks are all known to lie within the operand.
  __device__ void load_whole_chunks() const {
    const Ends base = first_ + -first_.phase();
    const unsigned bytes = first_.phase() + span_bytes(share_.count);
    ptx::bulk_load(base.shared, base.global, round_up(bytes, chunk_bytes), share_.bulk_barrier());
  }

  /// Where a matrix lies in shared memory, once listed_phase() is added.
  __device__ SharedMatrix in_shared(int matrix) const {
    return {first_.shared + matrix * staging_.matrix_pitch, staging_.row_pitch, staging_.col_pitch};
  }

  __device__ int listed_phase(int matrix) const {
    return staging_.listed ? phase(element_at<GlobalAddress>(table_entry(matrix))) : 0;
  }

 private:
  static constexpr int element_bytes = sizeof(T);
  static constexpr int elements_per_chunk = chunk_bytes / element_bytes;

  /// An index has no sign, which saves a multiplication.
  __device__ static std::int64_t times(unsigned index, std::int64_t stride) { return index * stride; }

  __device__ int phase(GlobalAddress address) const { return static_cast<int>(address) & staging_.phase_mask; }

  __device__ SharedAddress table_entry(int matrix) const {
    return share_.shared + staging_.table_offset + matrix * int{sizeof(GlobalAddress)};
  }

  __device__ Ends listed_ends(int matrix) const {
    const auto global = element_at<GlobalAddress>(table_entry(matrix));
    return {in_shared(matrix).origin + phase(global), global};
  }

  __device__ Ends strided_ends(int matrix) const {
    return {in_shared(matrix).origin, first_.global + times(matrix, staging_.matrix_stride)};
  }

  __device__ int span_bytes(int matrices) const {
    return (matrices - 1) * staging_.matrix_pitch + staging_.line_bytes;
  }

  /// Whether a load may run on to a chunk's boundary, and yet stay within the operand.
  __device__ bool widens() const { return share_.margin * staging_.matrix_stride >= chunk_bytes; }

  template <Direction direction>
  __device__ void copy_span(Ends start, int bytes, bool bulk) const {
    const int member = threadIdx.x;
    if (bulk && member >= plan::warp_size) return;
    const bool widened = direction == Direction::load && widens();
    const int head = widened ? -start.phase() : min(start.bytes_to_chunk(), bytes);
    const int body_bytes = (bytes - head + (widened ? chunk_bytes - 1 : 0)) & -chunk_bytes;
    const Ends body = start + head;
    if (!bulk) {
#pragma unroll 1
      for (int at = member * chunk_bytes; at < body_bytes; at += blockDim.x * chunk_bytes) {
        (body + at).move<direction, Chunk>();
      }
    } else if (member == 0 && body_bytes > 0) {
      if constexpr (direction == Direction::load) {
        ptx::bulk_load(body.shared, body.global, body_bytes, share_.bulk_barrier());
      } else {
        ptx::bulk_store(body.global, body.shared, body_bytes);
      }
    }

    const int at = member * element_bytes;
    const int tail = bytes - head - body_bytes;
    if (at < head) (start + at).move<direction, Bits<T>>();
    if constexpr (direction == Direction::load) {
      if (member == 0 && tail > 0) Move{body + body_bytes, tail}.make<direction, Chunk>();
    } else {
      if (at < tail) (body + body_bytes + at).move<direction, Bits<T>>();
    }
  }

  template <Direction direction, bool listed>
  __device__ void copy_lines(Ends start, int items) const {
    const int bytes = staging_.line_bytes;
    if (staging_.copy == plan::Copy::elements) {
      walk<direction, listed, Bits<T>>(staging_.body, start, items, [this](Ends line, int element) {
        return Move{{line.shared + element * element_bytes, line.global + times(element, staging_.element_stride)}, element_bytes};
      });
    } else if constexpr (direction == Direction::load) {
      // What lies before a line belongs to the operand too, unless it is the first.
      const bool widened = !listed && widens();
      walk<direction, listed, Chunk>(staging_.body, start, items, [=](Ends line, int chunk) {
        const int at = chunk * chunk_bytes - line.phase();
        return Move{line + at, bytes - at, at < 0 && !widened};
      });
      if (widened || staging_.phase_mask == 0) return;
#pragma unroll 1
      for (int index = threadIdx.x; index < (listed ? items : 1) * elements_per_chunk; index += blockDim.x) {
        const Ends line = listed ? listed_ends(index / elements_per_chunk) : start;
        const int at = index % elements_per_chunk * element_bytes;
        if (at < min(line.bytes_to_chunk(), bytes)) (line + at).move<direction, Bits<T>>();
      }
    } else {
      walk<direction, listed, Chunk>(staging_.body, start, items, [=](Ends line, int chunk) {
        const int at = line.bytes_to_chunk() + chunk * chunk_bytes;
        return Move{line + at, bytes - at};
      });
      walk<direction, listed, Bits<T>>(staging_.edges, start, items, [=](Ends line, int element) {
        const int head = line.bytes_to_chunk();
        int at = element * element_bytes;
        if (at >= head) at += max(bytes - head, 0) & -chunk_bytes;
        return Move{line + at, bytes - at};
      });
    }
  }

  /// Makes the move that `move_of(start of a line, word)` names, for every word of every line.
  template <Direction direction, bool listed, class Word, class MoveOf>
  __device__ void walk(const plan::Walk& walk, Ends start, int items, const MoveOf& move_of) const {
#pragma unroll 1
    for (int position = threadIdx.x; position < walk.positions; position += blockDim.x) {
      const auto by_item = walk.interleaved.divide(position);
      const auto by_word = walk.words.divide(by_item.quotient);
      const auto by_line = staging_.lines_per_item.divide(by_word.quotient);
      const int word = by_word.remainder;
      const int line = by_line.remainder;
      int item = by_item.remainder + by_line.quotient;
      const Ends to_line{static_cast<SharedAddress>(line * staging_.line_pitch),
                         static_cast<GlobalAddress>(times(line, staging_.line_stride))};
      const auto more = [&] { return item < items; };

      if constexpr (listed) {
        make_moves<direction, Word>(more, [&] {
          const Ends matrix = listed_ends(item);
          item += walk.items_at_once;
          Move move = move_of({matrix.shared + to_line.shared, matrix.global + to_line.global}, word);
          if (move.starts_early && line == 0) move.bytes = 0;
          return move;
        });
      } else {
        // A step keeps the phase, so one move stands for all of this thread's.
        Move move = move_of({start.shared + item * staging_.item_pitch + to_line.shared,
                             start.global + times(item, staging_.item_stride) + to_line.global}, word);
        const auto next = [&] {
          const Move current = move;
          item += walk.items_at_once;
          move.ends = {pinned(move.ends.shared + walk.shared_step), pinned(move.ends.global + walk.global_step)};
          return current;
        };
        if (move.starts_early && line == 0 && item == 0) next();
        if (move.is_wanted<direction, Word>()) make_moves<direction, Word>(more, next);
      }
    }
  }

  const Operand& operand_;
  const plan::Staging& staging_;
  const Share share_;
  Ends first_;
};

}  // namespace cliffless::cuda
