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

  __device__ SharedAddress bulk_barrier() const { return shared; }
};

/// The same datum at both ends of a copy.
struct Ends {
  SharedAddress shared;
  char* global;

  __device__ Ends operator+(int bytes) const { return {shared + bytes, global + bytes}; }

  template <Direction direction, class Word>
  __device__ void move() const {
    if constexpr (direction == Direction::load) {
      ptx::copy_async<Word>(shared, global);
    } else {
      element_at<Word>(global) = element_at<Word>(shared);
    }
  }
};

/// Threads that copy one range together.
struct Team {
  int member;
  int size;
};

template <class T>
class Stage {
 public:
  __device__ Stage(const StagedOperand& operand, const Share& share)
      : operand_(operand), staging_(operand.staging), share_(share) {
    first_.global = data() + share.first * staging_.matrix_stride;
    first_.shared = share.shared + staging_.offset + (staging_.listed ? 0 : phase(first_.global));
  }

  /// Fills the table of a listed operand. A barrier must follow.
  __device__ void list_matrices(const Batch& batch) const {
    if (!staging_.listed) return;
#pragma unroll 1
    for (int matrix = threadIdx.x; matrix < share_.count; matrix += blockDim.x) {
      listed(matrix) = matrix_address(operand_.global, batch, share_.first + matrix, element_bytes);
    }
  }

  /// Every thread of the block calls this. Loads are only started.
  template <Direction direction>
  __device__ void copy(bool bulk) const {
    if (staging_.copy == plan::Copy::span) {
      copy_span<direction>(bulk);
    } else if (staging_.copy == plan::Copy::runs) {
      copy_runs<direction>();
    } else {
      copy_elements<direction>();
    }
  }

  /// Where a matrix lies in shared memory, once listed_phase() is added.
  __device__ SharedMatrix in_shared(int matrix) const {
    return {first_.shared + matrix * staging_.matrix_pitch, staging_.row_pitch, staging_.col_pitch};
  }

  __device__ int listed_phase(int matrix) const { return staging_.listed ? phase(listed(matrix)) : 0; }

 private:
  static constexpr int chunk_bytes = plan::chunk_bytes;
  static constexpr int element_bytes = sizeof(T);

  struct Range {
    Ends start;
    int bytes;
  };

  __device__ int phase(const char* address) const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address)) & staging_.phase_mask;
  }

  __device__ char* data() const { return static_cast<char*>(const_cast<void*>(operand_.global.data)); }

  __device__ char*& listed(int matrix) const {
    return element_at<char*>(share_.shared + staging_.table_offset + matrix * int{sizeof(char*)});
  }

  __device__ int matrices() const { return staging_.matrix_pitch == 0 ? 1 : share_.count; }

  __device__ Ends ends_of(unsigned matrix) const {
    const SharedAddress slot = in_shared(matrix).origin;
    if (staging_.listed) return {slot + phase(listed(matrix)), listed(matrix)};
    return {slot, first_.global + matrix * staging_.matrix_stride};
  }

  __device__ Ends line_of(Ends matrix, unsigned line) const {
    return {matrix.shared + line * staging_.line_pitch, matrix.global + line * staging_.line_stride};
  }

  /// Copies what lies outside the range's whole chunks, and returns those. A load is widened to
  /// whole chunks instead, wherever that stays within the operand that starts at `origin`.
  template <Direction direction>
  __device__ Range trim(Range range, const char* origin, Team team) const {
    int begin = phase(range.start.global);
    int end = begin + range.bytes;
    const Ends base = range.start + -begin;
    if constexpr (direction == Direction::load) {
      const std::int64_t position = base.global - origin;
      const int widened_end = (end + chunk_bytes - 1) & -chunk_bytes;
      if (position >= operand_.readable_begin) begin = 0;
      if (position + widened_end <= operand_.readable_end) end = widened_end;
    }
    const int body_begin = min(begin == 0 ? 0 : chunk_bytes, end);
    const int body_bytes = max((end & -chunk_bytes) - body_begin, 0);
#pragma unroll 1
    for (int at = begin + team.member * element_bytes; at < end - body_bytes;
         at += team.size * element_bytes) {
      (base + (at < body_begin ? at : at + body_bytes)).template move<direction, Bits<T>>();
    }
    return {base + body_begin, body_bytes};
  }

  template <Direction direction>
  __device__ static void copy_chunks(Range range, Team team) {
#pragma unroll 1
    for (unsigned at = team.member * chunk_bytes; at < range.bytes; at += team.size * chunk_bytes) {
      Ends{range.start.shared + at, range.start.global + at}.move<direction, uint4>();
    }
  }

  template <Direction direction>
  __device__ void copy_span(bool bulk) const {
    const Team team{static_cast<int>(threadIdx.x), bulk ? plan::warp_size : static_cast<int>(blockDim.x)};
    if (team.member >= team.size) return;
    const int bytes = (share_.count - 1) * staging_.matrix_pitch + staging_.line_bytes;
    const Range body = trim<direction>({first_, bytes}, data(), team);
    if (!bulk) {
      copy_chunks<direction>(body, team);
    } else if (team.member == 0 && body.bytes > 0) {
      if constexpr (direction == Direction::load) {
        ptx::bulk_load(body.start.shared, body.start.global, body.bytes, share_.bulk_barrier());
      } else {
        ptx::bulk_store(body.start.global, body.start.shared, body.bytes);
      }
    }
  }

  template <Direction direction>
  __device__ void copy_runs() const {
    const int log2 = staging_.run_threads_log2;
    const Team team{static_cast<int>(threadIdx.x) & ((1 << log2) - 1), 1 << log2};
    const int runs = matrices() * staging_.lines_per_matrix.value();
#pragma unroll 1
    for (int index = threadIdx.x >> log2; index < runs; index += blockDim.x >> log2) {
      const auto [matrix, line] = staging_.lines_per_matrix.divide(index);
      const Ends start = ends_of(matrix);
      Range run{line_of(start, line), staging_.line_bytes};
      if (!staging_.aligned) {
        run = trim<direction>(run, operand_.global.indirect ? start.global : data(), team);
      }
      copy_chunks<direction>(run, team);
    }
  }

  template <Direction direction>
  __device__ void copy_elements() const {
    // There is no asynchronous copy of two bytes, so keep several plain loads in flight instead.
    constexpr bool is_async = direction == Direction::load && element_bytes > 2;
    constexpr int in_flight = direction == Direction::load && !is_async ? 4 : 1;
    const int count = matrices() * staging_.lines_per_matrix.value() * staging_.elements_per_line.value();
    const Divisor interleaved(staging_.batch_is_dense ? matrices() : 1);
    const int step = blockDim.x;
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += in_flight * step) {
      Ends ends[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const auto [index, inner] = interleaved.divide(min(first + i * step, count - 1));
        const auto [lines, element] = staging_.elements_per_line.divide(index);
        const auto [outer, line] = staging_.lines_per_matrix.divide(lines);
        ends[i] = line_of(ends_of(inner + outer), line);
        ends[i].shared += element * element_bytes;
        ends[i].global += static_cast<unsigned>(element) * staging_.element_stride;
      }
      if constexpr (in_flight == 1) {
        ends[0].template move<direction, Bits<T>>();
      } else {
        Bits<T> values[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; ++i) values[i] = ptx::load_two_bytes(ends[i].global);
#pragma unroll
        for (int i = 0; i < in_flight; ++i) {
          if (first + i * step < count) ptx::store_two_bytes(ends[i].shared, values[i]);
        }
      }
    }
  }

  const StagedOperand& operand_;
  const plan::Staging& staging_;
  const Share share_;
  Ends first_;
};

}  // namespace cliffless::cuda
