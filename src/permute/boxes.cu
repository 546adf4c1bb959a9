// The tiled transposition for any number of axes; permute/box.hpp describes its block tiles.
#include "core/cuda/launch.hpp"
#include "device/mma/shapes.hpp"
#include "device/ptx/grid_overlap.cuh"
#include "permute/launch.hpp"
#include "permute/segments.cuh"

namespace cliffless::cuda {
namespace {

using plan::vector_bytes;
constexpr int threads = plan::transpose_threads;

struct Arguments {
  plan::BoxPlan plan;
  GlobalAddress in, out;
  GlobalAddress readable_begin, readable_end;
};

/// Where a box's segments start, and the words of a row. An entry for a segment has its offset in
/// global memory above 16 bits for that in the tile.
class Tables {
 public:
  __device__ Tables(const plan::BoxPlan& plan, SharedAddress first)
      : loads_(first),
        stores_(loads_ + 8 * plan.load_count.whole),
        row_(stores_ + 8 * plan.store_count.whole) {
    const auto fill = [](int count, const auto& write) {
#pragma unroll 1
      for (int i = threadIdx.x; i < count; i += threads) write(i);
    };
    fill(plan.load_count.whole, [&](int i) {
      const auto place = plan.loads.at(i);
      element_at<std::int64_t>(loads_ + 8 * i) = place.from << 16 | place.to;
    });
    fill(plan.store_count.whole, [&](int i) {
      const auto place = plan.stores.at(i);
      element_at<std::int64_t>(stores_ + 8 * i) = place.to << 16 | place.from;
    });
    // It goes on into the next rows, so that a vector needs one division.
    fill(plan.row_words.value() + vector_bytes, [&](int i) {
      const auto [row, word] = plan.row_words.divide(i);
      element_at<std::uint16_t>(row_ + 2 * i) =
          static_cast<std::uint16_t>(row * plan.row_step + plan.row.at(word).from);
    });
  }

  /// Of a box that starts there.
  __device__ Segment load(int number, Segment box) const { return at(loads_, number, box); }
  __device__ Segment store(int number, Segment box) const { return at(stores_, number, box); }
  __device__ int in_row(int word) const { return element_at<std::uint16_t>(row_ + 2 * word); }

 private:
  __device__ static Segment at(SharedAddress table, int number, Segment box) {
    const auto entry = element_at<std::int64_t>(table + 8 * number);
    return {box.address + (entry >> 16), box.start + static_cast<int>(entry & 0xFFFF)};
  }

  SharedAddress loads_, stores_, row_;
};

/// Finds a box from its number. Each lane has an axis of the grid.
class BoxGrid {
 public:
  struct Box {
    std::int64_t in, out;
    unsigned edges;
  };

  __device__ explicit BoxGrid(const plan::AxisWalk<32>& grid) {
    const int lane = static_cast<int>(threadIdx.x) % plan::warp_size;
    for (int i = 0; i < grid.rank; ++i) {
      if (i < lane) before_ *= grid.axes[i].extent;
      if (i == lane) axis_ = grid.axes[i];
    }
  }

  __device__ Box at(unsigned number) const {
    const unsigned digit = number / before_ % axis_.extent;
    return {warp_sum(digit * axis_.step.from), warp_sum(digit * axis_.step.to),
            __ballot_sync(~0U, digit + 1 == axis_.extent)};
  }

 private:
  __device__ static std::int64_t warp_sum(std::int64_t x) {
#pragma unroll
    for (int distance = 1; distance < plan::warp_size; distance *= 2)
      x += __shfl_xor_sync(~0U, x, distance);
    return x;
  }

  unsigned before_ = 1;
  plan::AxisWalk<32>::Axis axis_ = {1, {}};
};

template <class Word>
__global__ void __launch_bounds__(threads, 5)
    permute_boxes(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(128) char shared[];
  const plan::BoxPlan& plan = args.plan;
  const SwizzledTile tile{shared_address(shared), plan.swizzle_shift, plan::BoxPlan::swizzle_mask};
  const Tables tables(plan, tile.first + plan.tile_bytes);
  const BoxGrid grid(plan.grid);
  ptx::wait_for_earlier_kernels();
#pragma unroll 1
  for (unsigned number = blockIdx.x; number < plan.boxes; number += gridDim.x) {
    const BoxGrid::Box box = grid.at(number);
    const GlobalAddress in = args.in + box.in, out = args.out + box.out;
    const auto misalignment = static_cast<int>(in % vector_bytes);
    __syncthreads();
    load_segments<Word>({plan.load_count.given(box.edges), plan.load_bytes.given(box.edges),
                         plan.load_vectors, args.readable_begin, args.readable_end},
                        tile,
                        [&](int segment) { return tables.load(segment, {in, misalignment}); });
    ptx::wait_for_async_copies();
    __syncthreads();

    const auto gather_from = [&](const Segment& segment, int position) {
      const Divisor::Result place = plan.row_words.divide(position);
      const int row = segment.start + place.quotient * static_cast<int>(plan.row_step);
      return [&, row, word = place.remainder](int i) {
        return element_at<Word>(tile(row + tables.in_row(word + i)));
      };
    };
    store_segments<Word, false>(
        {plan.store_count.given(box.edges), plan.store_words.given(box.edges), plan.store_vectors,
         plan.longest_end, plan.starts_aligned},
        [&](int segment) { return tables.store(segment, {out, misalignment}); },
        [&](const Segment& segment, int position) {
          return pack_vector<Word>(0, gather_from(segment, position));
        },
        [&](const Segment& segment, int position) { return gather_from(segment, position)(0); });
  }
}

auto kernel_for(int word_bytes) {
  return with_word(word_bytes, []<class Word>(Word) { return &permute_boxes<Word>; });
}

}  // namespace

void launch_boxes(const PermuteProblem& problem, const plan::BoxPlan& plan, const Device& device,
                  cudaStream_t stream) {
  const auto in = reinterpret_cast<GlobalAddress>(problem.in);
  launch(kernel_for(problem.word_bytes),
         {plan.blocks, threads, plan.shared_bytes, device.overlaps_launches}, stream,
         {plan, in, reinterpret_cast<GlobalAddress>(problem.out), in + problem.lowest,
          in + problem.end});
}

std::vector<const void*> all_box_kernels() {
  std::vector<const void*> all;
  all.reserve(std::size(word_sizes));
  for (const int bytes : word_sizes)
    all.push_back(reinterpret_cast<const void*>(kernel_for(bytes)));
  return all;
}

}  // namespace cliffless::cuda
