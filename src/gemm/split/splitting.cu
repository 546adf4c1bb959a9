// Prepares a and b for the split product: one pass finds each line's greatest magnitude, and a
// second scales, splits and re-aligns it.
#include "core/cuda/launch.hpp"
#include "device/epilogue.cuh"
#include "device/ptx/grid_overlap.cuh"
#include "gemm/split/launch.hpp"
#include "gemm/split/patch.cuh"
#include "gemm/split/scaling.cuh"

namespace cliffless::cuda {
namespace {

using plan::LineFacts;
using plan::split_depth;

// Four threads share a line of a patch. In each step they have a vector of eight halves each.
constexpr int per_vector = 8;
constexpr int line_threads = split_depth / per_vector;
constexpr int patch_lines = patch_threads / line_threads;
constexpr int patch_steps = 4;
using SplitPatch = Patch<patch_lines, patch_steps * split_depth, 1, 1>;

CLIFFLESS_HOST_DEVICE unsigned patches_of(const SplitArguments& args,
                                          const plan::SplitOperand& operand) {
  return ceil_div(operand.lines, patch_lines) * ceil_div(args.plan.steps, patch_steps) *
         static_cast<unsigned>(args.matrices_of(operand));
}

/// A thread's part of the block's patch, which is in shared memory once this is made.
class Assignment {
 public:
  __device__ Assignment(const SplitArguments& args, unsigned patch)
      : operand(patch < patches_of(args, args.plan.a) ? args.plan.a : args.plan.b) {
    const bool of_a = patch < patches_of(args, args.plan.a);
    __shared__ __align__(16) char buffer[SplitPatch::bytes];
    const unsigned across = ceil_div(operand.lines, patch_lines);
    const unsigned along = ceil_div(args.plan.steps, patch_steps);
    const unsigned index = patch - (of_a ? 0 : patches_of(args, args.plan.a));
    const unsigned within = index % (across * along);
    matrix = static_cast<int>(index / (across * along));
    const Lines source(args, of_a, matrix);
    // Blocks that run together read neighbouring memory.
    const bool along_first = source.is_dense_along_k();
    const int first_line = (along_first ? within / along : within % across) * patch_lines;
    first_step = (along_first ? within % along : within / across) * patch_steps;
    line = first_line + threadIdx.x / line_threads;
    SplitPatch::load(shared_address(buffer), source, first_line, first_step * split_depth);
    patch_ = SplitPatch::at(shared_address(buffer), along_first);
    patch_.origin += threadIdx.x / line_threads * patch_.row_pitch;
    ptx::wait_for_async_copies();
    __syncthreads();
  }

  __device__ static int vector() { return threadIdx.x % line_threads; }

  __device__ float element(int step, int i) const {
    return element_at<float>(patch_.origin +
                             (step * split_depth + vector() * per_vector + i) * patch_.col_pitch);
  }

  __device__ bool is_past_edge() const { return line >= operand.lines; }

  /// Among the threads of a line.
  template <class Combine>
  __device__ static unsigned combined(unsigned value, const Combine& combine) {
#pragma unroll
    for (int distance = 1; distance < line_threads; distance *= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, distance));
    return value;
  }

  const plan::SplitOperand& operand;
  int matrix = 0, line = 0, first_step = 0;

 private:
  SharedMatrix patch_ = {};
};

__global__ void __launch_bounds__(patch_threads)
    survey_lines(const __grid_constant__ SplitArguments args) {
  ptx::wait_for_earlier_kernels();
  if (Epilogue<float>(args.problem).skips_product()) return;
  const Assignment share(args, blockIdx.x);
  // As integers, NaNs are the greatest of all.
  unsigned largest = 0;
#pragma unroll
  for (int i = 0; i < patch_steps * per_vector; ++i)
    largest =
        max(largest, __float_as_uint(share.element(i / per_vector, i % per_vector)) << 1 >> 1);
  largest = Assignment::combined(largest, [](unsigned x, unsigned y) { return max(x, y); });
  if (Assignment::vector() == 0 && !share.is_past_edge())
    atomicMax(&args.facts(share.operand, share.matrix)[share.line].largest, largest);
}

/// Counts what is to become of a thread's elements.
struct Census {
  unsigned significant = 0;
  unsigned inexact = 0;

  __device__ void add(float original, float scaled, std::int64_t k) {
    significant += fabsf(scaled) >= least_significant ? 1 : 0;
    if (original != 0 && fabsf(scaled) < least_exact)
      inexact += fabsf(scaled) < least_tolerable(k) ? most_inexact(k) + 1 : 1;
  }
};

__global__ void __launch_bounds__(patch_threads)
    split_lines(const __grid_constant__ SplitArguments args) {
  ptx::wait_for_earlier_kernels();
  if (Epilogue<float>(args.problem).skips_product()) return;
  // Backwards, to start with what the survey has left in the cache.
  const Assignment share(args, gridDim.x - 1 - blockIdx.x);
  LineFacts& facts =
      args.facts(share.operand, share.matrix)[min(share.line, share.operand.lines - 1)];
  const int shift = shift_for(facts.largest);

  Census census;
#pragma unroll
  for (int step = 0; step < patch_steps; ++step) {
    if (share.first_step + step >= args.plan.steps || share.is_past_edge()) break;
    struct alignas(16) Vector {
      __half2 pairs[per_vector / 2];
    } high, low;
#pragma unroll
    for (int i = 0; i < per_vector; i += 2) {
      const float2 given = {share.element(step, i), share.element(step, i + 1)};
      const float2 scaled = {shifted(given.x, shift), shifted(given.y, shift)};
      census.add(given.x, scaled.x, args.problem.k);
      census.add(given.y, scaled.y, args.problem.k);
      high.pairs[i / 2] = __float22half2_rn(scaled);
      const float2 taken = __half22float2(high.pairs[i / 2]);
      low.pairs[i / 2] = __float22half2_rn(
          {(scaled.x - taken.x) * low_half_scale, (scaled.y - taken.y) * low_half_scale});
    }
    auto* vectors = reinterpret_cast<uint4*>(
        args.halves(share.operand, share.matrix, share.first_step + step, share.line));
    const int swizzle = share.line % 8;
    vectors[Assignment::vector() ^ swizzle] = reinterpret_cast<const uint4&>(high);
    vectors[(Assignment::vector() + line_threads) ^ swizzle] = reinterpret_cast<const uint4&>(low);
  }

  const auto add = [](unsigned x, unsigned y) { return x + y; };
  const unsigned significant = Assignment::combined(census.significant, add);
  const unsigned inexact = Assignment::combined(census.inexact, add);
  if (Assignment::vector() != 0) return;
  if (significant > 0) atomicAdd(&facts.significant, significant);
  if (inexact > 0) atomicAdd(&facts.inexact, min(inexact, most_inexact(args.problem.k) + 1));
}

}  // namespace

void launch_splitting(const SplitArguments& args, const Device& device, cudaStream_t stream) {
  const Grid patches{std::int64_t{patches_of(args, args.plan.a)} + patches_of(args, args.plan.b),
                     patch_threads, 0, device.overlaps_launches};
  launch(survey_lines, patches, stream, args);
  launch(split_lines, patches, stream, args);
}

std::vector<const void*> splitting_kernels() {
  return {reinterpret_cast<const void*>(survey_lines), reinterpret_cast<const void*>(split_lines)};
}

}  // namespace cliffless::cuda
