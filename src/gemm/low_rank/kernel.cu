// The low-rank kernel; gemm/low_rank/plan.hpp describes its warps. It multiplies cᵀ = bᵀ·aᵀ, and
// deals a's rows to the tensor cores in such an order that a lane's sums are neighbours in c.
#include <cstring>

#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/mma/tile.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "device/radix.cuh"
#include "gemm/direct/gather.cuh"
#include "gemm/low_rank/launch.hpp"

namespace cliffless::cuda {
namespace {

using plan::low_rank_columns;
using plan::warp_size;

struct Arguments {
  Matrices a, b, c;
  int m, n, k;
  plan::LowRankPlan plan;
  Radix row_tiles, classes, walks;
  EpilogueArguments epilogue;
};

template <class T>
struct Shape {
  static constexpr int per_vector = plan::vector_bytes / sizeof(T);
  static constexpr int rows = plan::low_rank_column_bytes / sizeof(T);
  static constexpr int mmas = rows / 8;
  using Tile = TensorTile<T, low_rank_columns, rows>;

  /// Of the tile, for a member's j-th sum in a column. It has two vectors, half the rows apart.
  __device__ static int row(int member, int j) {
    return j / per_vector * (rows / 2) + member * per_vector + j % per_vector;
  }
};

/// The whole of k for a warp's rows of a, as the tensor cores take it.
template <class T>
class HeldRows {
 public:
  /// Rows past either end repeat the one at that end.
  __device__ HeldRows(const Arguments& args, GlobalAddress origin, int first_row, int k) {
    Lines<T, Shape<T>::mmas> lines(
        origin,
        [&](int mma) {
          const int row =
              first_row + Shape<T>::row(ptx::lane_group() / 2, 2 * mma + ptx::lane_group() % 2);
          return min(max(row, 0), args.m - 1);
        },
        args.a.row_stride, ptx::lane_member(), args.a.col_stride, false);
    lines.load_up_to(k);
#pragma unroll
    for (int step = 0; step < steps; ++step) {
#pragma unroll
      for (int mma = 0; mma < Shape<T>::mmas; ++mma)
        held_[step][mma] = lines.as_loaded(step * span, mma);
    }
  }

  __device__ void multiply(typename Shape<T>::Tile& tile, const Lines<T, 2>& b, int k) const {
    using Fragment = typename Shape<T>::Tile::Fragment;
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if (4 * span * step >= k) break;
      const Fragment columns[] = {b.fragment(step * span, 0), b.fragment(step * span, 1)};
#pragma unroll
      for (int mma = 0; mma < Shape<T>::mmas; ++mma)
        tile.multiply(2 * mma, columns, static_cast<Fragment>(unhoisted(held_[step][mma])));
    }
  }

 private:
  static_assert(4 * Lines<T, 1>::steps >= plan::low_rank_longest_k);
  static constexpr int span = Lines<T, 1>::is_packed ? 2 : 1;  ///< an MMA's steps of the Lines
  static constexpr int steps = Lines<T, 1>::steps / span;
  using Held = std::conditional_t<Lines<T, 1>::is_packed, std::uint32_t, T>;

  /// Widened once for the whole walk, f32 would need too many registers.
  __device__ static Held unhoisted(Held value) {
    if constexpr (std::is_same_v<Held, float>) asm volatile("" : "+f"(value));
    return value;
  }

  Held held_[steps][Shape<T>::mmas];
};

/// A lane's two vectors in each of two columns of c, and its sums for them as a Fragment
/// (device/epilogue.cuh) whose old elements are in registers.
template <class T>
class Vectors {
 public:
  /// `first` is the address of `first_row` in the first column. Some `columns` lie within c.
  __device__ Vectors(GlobalAddress first, std::int64_t apart, int first_row, int m, int columns)
      : first_(first), apart_(apart), first_row_(first_row), m_(m), columns_(columns) {}

  __device__ void load() {
    move(
        [&](int i, int j, GlobalAddress at) {
          const uint4 bits = element_at<uint4>(at);
          std::memcpy(&words_[i][j / per_word], &bits, sizeof bits);
        },
        [&](int i, int j, GlobalAddress at) { set(i, j, element_at<T>(at)); });
  }

  /// Rounds the values, and writes them.
  __device__ void store() {
    for_each_value(words_,
                   [&](Word& word, int i, int j) { word = rounded(&values[i][j * per_word]); });
    move(
        [&](int i, int j, GlobalAddress at) {
          uint4 bits;
          std::memcpy(&bits, &words_[i][j / per_word], sizeof bits);
          element_at<uint4>(at) = bits;
        },
        [&](int i, int j, GlobalAddress at) { element_at<T>(at) = get(i, j); });
  }

  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    if constexpr (std::is_same_v<C, T>)
      for_each_value(values, [&](auto& value, int i, int j) { visit(value, get(i, j)); });
  }

  Accumulator<T> values[2][2 * Shape<T>::per_vector];

 private:
  static constexpr int per_vector = Shape<T>::per_vector;

  // As an array of their own, 16-bit floats would take a register each.
  using Word = std::conditional_t<sizeof(T) == 2, std::uint32_t, T>;
  static constexpr int per_word = sizeof(T) == 2 ? 2 : 1;

  __device__ static Word rounded(const Accumulator<T>* sums) {
    if constexpr (per_word == 1) {
      return sums[0];
    } else {
      const Pair<T> pair = round_pair<T>({sums[0], sums[1]});
      Word word = 0;
      std::memcpy(&word, static_cast<const void*>(&pair), sizeof word);
      return word;
    }
  }

  __device__ T get(int i, int j) const {
    if constexpr (per_word == 1) {
      return words_[i][j];
    } else {
      const auto bits = static_cast<Bits<T>>(words_[i][j / 2] >> 16 * (j % 2));
      T element;
      std::memcpy(static_cast<void*>(&element), &bits, sizeof bits);
      return element;
    }
  }

  __device__ void set(int i, int j, T element) {
    if constexpr (per_word == 1) {
      words_[i][j] = element;
    } else {
      Bits<T> bits = 0;
      std::memcpy(&bits, &element, sizeof bits);
      words_[i][j / 2] = __byte_perm(words_[i][j / 2], bits, j % 2 == 0 ? 0x3254 : 0x5410);
    }
  }

  /// Both take a column, the number of a sum in it, and that one's address.
  template <class Whole, class Single>
  __device__ void move(const Whole& whole, const Single& single) const {
#pragma unroll
    for (int first = 0; first < 2 * per_vector; first += per_vector) {
      const int down = Shape<T>::row(0, first);
      const int row = first_row_ + down;
      const auto for_each_column = [&](const auto& visit) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          if (i < columns_) visit(i, first, first_ + i * apart_ + down * sizeof(T));
        }
      };
      if (row >= 0 && row + per_vector <= m_) {
        for_each_column(whole);
      } else if (row > -per_vector && row < m_) {
        for_each_column([&](int i, int, GlobalAddress at) {
#pragma unroll
          for (int j = 0; j < per_vector; ++j) {
            if (static_cast<unsigned>(row + j) < static_cast<unsigned>(m_))
              single(i, first + j, at + j * sizeof(T));
          }
        });
      }
    }
  }

  GlobalAddress first_;
  std::int64_t apart_;
  int first_row_, m_, columns_;
  Word words_[2][2 * per_vector / per_word] = {};
};

template <class T>
__global__ void __launch_bounds__(plan::low_rank_warps* warp_size, plan::low_rank_resident_blocks)
    low_rank_gemm(const __grid_constant__ Arguments args) {
  if (!is_ever_planned<T>(plan::Unit::tensor)) return;
  constexpr int bytes = sizeof(T);
  const plan::LowRankPlan& plan = args.plan;
  // Warps that run together share their columns of b. The shuffle tells the compiler that a warp's
  // lanes agree.
  unsigned matrix =
      blockIdx.x * plan::low_rank_warps + __shfl_sync(~0U, threadIdx.x / warp_size, 0);
  const bool has_work = matrix < static_cast<unsigned>(plan.warps);
  const auto row_tile = static_cast<int>(args.row_tiles.take(matrix));
  const auto own_class = static_cast<int>(args.classes.take(matrix));
  const int step_cols = low_rank_columns * plan.period;
  const int first_col =
      own_class + static_cast<int>(args.walks.take(matrix)) * plan.steps * step_cols;
  const int end_col = first_col + min(plan.steps * step_cols, args.n - first_col);

  ptx::wait_for_earlier_kernels();
  if (!has_work) return;
  const Epilogue<T> epilogue(args.epilogue);
  const int k = epilogue.skips_product() ? 0 : args.k;
  const GlobalAddress b = k > 0 ? args.b.origin_of(matrix) : 0;
  GlobalAddress c = args.c.origin_of(matrix) + std::int64_t{first_col} * args.c.col_stride;
  const int first_row =
      row_tile * Shape<T>::rows - (static_cast<int>(c) & (plan.alignment - 1)) / bytes;
  const HeldRows<T> a(args, k > 0 ? args.a.origin_of(matrix) : 0, first_row, k);

  const int own_row = first_row + Shape<T>::row(ptx::lane_member(), 0);
  const std::int64_t apart = std::int64_t{args.c.col_stride} * plan.period;
  c += std::int64_t{own_row} * bytes + ptx::lane_group() * apart;
#pragma unroll 1
  for (int col = first_col; col < end_col; col += step_cols, c += low_rank_columns * apart) {
    const auto own_col = [&](int i) { return col + (ptx::lane_group() + 8 * i) * plan.period; };
    Lines<T, 2> columns(
        b, [&](int i) { return min(own_col(i), args.n - 1); }, args.b.col_stride,
        ptx::lane_member(), args.b.row_stride, false);
    columns.load_up_to(k);
    Vectors<T> vectors(c, 8 * apart, own_row, args.m,
                       int{own_col(0) < args.n} + int{own_col(1) < args.n});
    if (!epilogue.overwrites_c()) vectors.load();

    typename Shape<T>::Tile tile{};
    a.multiply(tile, columns, k);
    for_each_value(vectors.values, [&](auto& value, int i, int j) {
      value = static_cast<Accumulator<T>>(tile.sum[i][j]);
    });
    epilogue.scale(vectors);
    epilogue.add_c(vectors);
    vectors.store();
  }
}

using Kernel = void (*)(Arguments);

/// Null for complex types.
Kernel kernel_for(Type type) {
  return with_element_type(type, []<class T>(T) -> Kernel {
    if constexpr (ComplexNumber<T>) {
      return nullptr;
    } else {
      return low_rank_gemm<T>;
    }
  });
}

}  // namespace

void launch_low_rank(const GemmProblem& problem, const plan::LowRankPlan& plan,
                     const Device& device, cudaStream_t stream) {
  const int bytes = size_of(problem.type);
  launch(kernel_for(problem.type),
         {ceil_div(plan.warps, plan::low_rank_warps), plan::low_rank_warps * warp_size, 0,
          device.overlaps_launches},
         stream,
         {{problem.a, bytes},
          {problem.b, bytes},
          {problem.c, bytes},
          static_cast<int>(problem.m),
          static_cast<int>(problem.n),
          static_cast<int>(problem.k),
          plan,
          Radix(plan.row_tiles),
          Radix(plan.period),
          Radix(plan.walks),
          problem});
}

std::vector<const void*> all_low_rank_kernels() {
  std::vector<const void*> all;
  for (const Type type : all_types) {
    if (const Kernel kernel = kernel_for(type))
      all.push_back(reinterpret_cast<const void*>(kernel));
  }
  return all;
}

}  // namespace cliffless::cuda
