// The tiled transposition for any number of axes; permute/box.hpp describes its block tiles.
#include <array>
#include <utility>

#include "core/cuda/launch.hpp"
#include "device/mma/shapes.hpp"
#include "device/ptx/grid_overlap.cuh"
#include "permute/launch.hpp"
#include "permute/segments.cuh"

namespace cliffless::cuda {
namespace {

using plan::vector_bytes;
constexpr int threads = plan::transpose_threads;

// Turing has threads for no more.
#if __CUDA_ARCH__ >= 800
constexpr int resident_blocks = 6;
#else
constexpr int resident_blocks = 4;
#endif

struct Arguments {
  plan::BoxPlan plan;
  GlobalAddress in, out;
  GlobalAddress readable_begin, readable_end;
};

template <class Write>
__device__ void fill(int count, const Write& write) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += threads) write(i);
}

/// Where a box's segments start. An entry has the offset in global memory above 16 bits for that in
/// the tile.
struct SegmentTable {
  SharedAddress first;

  __device__ void set(int number, std::int64_t global, std::int64_t shared) const {
    element_at<std::int64_t>(first + 8 * number) = global << 16 | shared;
  }

  /// Of a box that starts there.
  __device__ Segment at(int number, Segment box) const {
    const auto entry = element_at<std::int64_t>(first + 8 * number);
    return {box.address + (entry >> 16), box.start + static_cast<int>(entry & 0xFFFF)};
  }
};

/// Where the words of a row lie in the tile. See plan::RowTable.
template <class Word>
class RowTable {
  static constexpr int copies = plan::RowTable::copies(sizeof(Word));

 public:
  __device__ RowTable(const plan::BoxPlan& plan, SharedAddress first)
      : first_(first), length_(plan::RowTable::length(plan.row_words.value())) {
    fill(length_, [&](int i) {
      const auto [row, word] = plan.row_words.divide(i);
      const auto entry = static_cast<std::uint16_t>(row * plan.row_step + plan.row.at(word).from);
#pragma unroll
      for (int copy = 0; copy < copies; ++copy) {
        if (i >= copy) element_at<std::uint16_t>(first_ + 2 * (copy * length_ + i - copy)) = entry;
      }
    });
  }

  /// The addresses for a vector that starts at `word` of the row at `row`. They fit 16 bits, so two
  /// are swizzled at once.
  __device__ auto addresses(SwizzledTile tile, unsigned row, unsigned word) const {
    constexpr unsigned both = 0x10001;
    const SharedAddress start = first_ + 2 * (word % copies * length_ + word - word % copies);
    std::array<Entries, vector_bytes / sizeof(Word) / copies> all;
#pragma unroll
    for (unsigned i = 0; i < all.size(); ++i) all[i] = element_at<Entries>(start + i * 2 * copies);
    return [=](int i) -> SharedAddress {
      const unsigned pair = all[i / copies].pairs[i % copies / 2] + row * both;
      const unsigned swizzled = pair ^ (pair >> tile.shift & tile.mask * both);
      return i % 2 == 0 ? swizzled & 0xFFFF : swizzled >> 16;
    };
  }

  __device__ int at(int word) const { return element_at<std::uint16_t>(first_ + 2 * word); }

 private:
  struct alignas(2 * copies) Entries {
    std::conditional_t<copies == 1, std::uint16_t, std::uint32_t> pairs[(copies + 1) / 2];
  };

  SharedAddress first_;
  int length_;
};

__device__ std::int64_t warp_sum(std::int64_t x) {
#pragma unroll
  for (int distance = 1; distance < plan::warp_size; distance *= 2)
    x += __shfl_xor_sync(~0U, x, distance);
  return x;
}

struct BoxPlace {
  std::int64_t in, out;
  unsigned edges;
};

/// Each lane takes an axis of the grid.
__device__ BoxPlace own_box(const plan::BoxGrid& grid) {
  const int lane = static_cast<int>(threadIdx.x) % plan::warp_size;
  unsigned before = 1;
  plan::BoxGrid::Axis own = {1, {}};
#pragma unroll 1
  for (int i = 0; i < grid.rank; ++i) {
    if (i < lane) before *= grid.axes[i].extent;
    if (i == lane) own = grid.axes[i];
  }
  const auto extent = static_cast<unsigned>(own.extent);
  const unsigned digit = blockIdx.x / before % extent;
  return {warp_sum(digit * own.step.from), warp_sum(digit * own.step.to),
          __ballot_sync(~0U, digit + 1 == extent)};
}

template <class Word>
__global__ void __launch_bounds__(threads, resident_blocks)
    permute_boxes(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(128) char shared[];
  __shared__ BoxPlace box;
  const plan::BoxPlan& plan = args.plan;
  // The swizzle is of whole addresses, which spares each word an addition.
  const SharedAddress buffer = shared_address(shared);
  const SwizzledTile tile{0, plan.swizzle_shift, plan::BoxPlan::swizzle_mask};
  const SegmentTable loads{buffer + plan.tables_at},
      stores{loads.first + 8 * plan.load_count.whole};
  // The last warp is the likeliest to have no entry to fill.
  if (threadIdx.x >= threads - plan::warp_size) {
    const BoxPlace found = own_box(plan.grid);
    if (threadIdx.x == threads - 1) box = found;
  }
  fill(plan.load_count.whole, [&](int i) {
    const auto place = plan.loads.at(i);
    loads.set(i, place.from, place.to);
  });
  __syncthreads();

  const GlobalAddress in = args.in + box.in;
  const auto start = static_cast<int>(buffer + in % vector_bytes);
  ptx::wait_for_earlier_kernels();
  load_segments<Word>({plan.load_count.given(box.edges), plan.load_bytes.given(box.edges),
                       plan.load_vectors, args.readable_begin, args.readable_end},
                      tile, [&](int segment) { return loads.at(segment, {in, start}); });
  fill(plan.store_count.whole, [&](int i) {
    const auto place = plan.stores.at(i);
    stores.set(i, place.to, place.from);
  });
  const RowTable<Word> row_table(plan, buffer + plan.tile_bytes);
  ptx::wait_for_async_copies();
  __syncthreads();

  const auto row_of = [&](const Segment& segment, int position) {
    const Divisor::Result place = plan.row_words.divide(position);
    return std::pair{segment.start + place.quotient * static_cast<int>(plan.row_step),
                     place.remainder};
  };
  const GlobalAddress out = args.out + box.out;
  store_segments<Word, false>(
      {plan.store_count.given(box.edges), plan.store_words.given(box.edges), plan.store_vectors,
       plan.longest_end, plan.starts_aligned},
      [&](int segment) { return stores.at(segment, {out, start}); },
      [&](const Segment& segment, int position) {
        const auto [row, word] = row_of(segment, position);
        return pack_vector<Word>(0, [address = row_table.addresses(tile, row, word)](int i) {
          return element_at<Word>(address(i));
        });
      },
      [&](const Segment& segment, int position) {
        const auto [row, word] = row_of(segment, position);
        return element_at<Word>(tile(row + row_table.at(word)));
      });
}

auto kernel_for(int word_bytes) {
  return with_word(word_bytes, []<class Word>(Word) { return &permute_boxes<Word>; });
}

}  // namespace

void launch_boxes(const PermuteProblem& problem, const plan::BoxPlan& plan, const Device& device,
                  cudaStream_t stream) {
  const auto in = reinterpret_cast<GlobalAddress>(problem.in);
  launch(kernel_for(problem.word_bytes),
         {plan.boxes, threads, plan.shared_bytes, device.overlaps_launches}, stream,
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
