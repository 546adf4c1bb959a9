#include "verify.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "cliffless/types.hpp"
#include "job.hpp"
#include "libraries.hpp"

namespace cliffless::dropin {
namespace {

void must(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  throw std::runtime_error(std::string("could not ") + action + ": CUDA error " +
                           std::to_string(result));
}

void must(cliffless_status status) {
  if (status != CLIFFLESS_OK) throw std::runtime_error(libraries().last_error());
}

class DeviceMemory {
 public:
  explicit DeviceMemory(std::size_t bytes) {
    must(libraries().allocate(&address_, bytes), "allocate a copy of C");
  }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory() { libraries().free(address_); }

  [[nodiscard]] CUdeviceptr address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
};

/// Of a copy of C that has its strides and alignment, so that the same kernels serve it. The
/// matrices of a pointer array follow each other, and the array follows them.
struct CopyLayout {
  std::size_t offset = 0;
  std::size_t bytes_each = 0;
  std::size_t bytes = 0;
  std::size_t pointers = 0;

  explicit CopyLayout(const Call& call) {
    const cliffless_view c = Job(call).output();
    const std::size_t element = size_of(Type{c.type});
    bytes_each =
        element * (1 + (c.rows - 1) * std::abs(c.row_stride) + (c.cols - 1) * c.col_stride);
    if (call.shape.batch == Batch::pointers) {
      pointers = call.shape.count;
      bytes_each = (bytes_each + 15) / 16 * 16;
      bytes = pointers * bytes_each;
    } else {
      offset = reinterpret_cast<std::uintptr_t>(call.c) % 256;
      bytes = bytes_each + element * (call.shape.count - 1) * call.shape.stride[2];
    }
  }
};

/// The call with a copy of C in its place, and zeros in the gaps.
class CallOnCopy {
 public:
  CallOnCopy(const Call& original, const cliffless_context* context, CUstream stream)
      : layout_(original),
        memory_(layout_.offset + layout_.bytes + layout_.pointers * sizeof(void*)),
        stream_(stream),
        call_(original) {
    must(libraries().fill(data(), 0, layout_.bytes, stream), "clear a copy of C");
    call_.c = reinterpret_cast<void*>(layout_.pointers > 0 ? write_pointers() : data());
    if (call_.shape.is_solver() && original.a == original.c) call_.a = call_.c;
    const cliffless_view from = cliffless_transposed(Job(original).output());
    const cliffless_view to = Job(call_).output();
    must(libraries().transpose(context, &from, &to, nullptr));
  }

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] std::size_t bytes() const { return layout_.bytes; }

  template <class T>
  void read(std::size_t first, std::vector<T>& elements) const {
    copy(reinterpret_cast<CUdeviceptr>(elements.data()), data() + first * sizeof(T),
         elements.size() * sizeof(T));
  }

 private:
  [[nodiscard]] CUdeviceptr data() const { return memory_.address() + layout_.offset; }

  void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) const {
    must(libraries().copy(to, from, bytes, stream_), "copy");
    must(libraries().synchronize(stream_), "wait for the stream");
  }

  [[nodiscard]] CUdeviceptr write_pointers() const {
    std::vector<CUdeviceptr> pointers(layout_.pointers);
    for (std::size_t i = 0; i < pointers.size(); ++i) pointers[i] = data() + i * layout_.bytes_each;
    const CUdeviceptr array = data() + layout_.bytes;
    copy(array, reinterpret_cast<CUdeviceptr>(pointers.data()), pointers.size() * sizeof(void*));
    return array;
  }

  CopyLayout layout_;
  DeviceMemory memory_;
  CUstream stream_;
  Call call_;
};

/// Infinite if one has a NaN or an Inf where the other does not. A complex number counts as two.
template <class T, class Wide = T>
double difference_of(const CallOnCopy& ours, const CallOnCopy& theirs) {
  const std::size_t count = ours.bytes() / sizeof(T);
  std::vector<T> our_part;
  std::vector<T> their_part;
  double difference = 0;
  double largest = 0;
  for (std::size_t first = 0; first < count; first += our_part.size()) {
    our_part.resize(std::min<std::size_t>(count - first, 1 << 20));
    their_part.resize(our_part.size());
    ours.read(first, our_part);
    theirs.read(first, their_part);
    for (std::size_t i = 0; i < our_part.size(); ++i) {
      const double x = static_cast<Wide>(our_part[i]);
      const double y = static_cast<Wide>(their_part[i]);
      if (std::isfinite(x) && std::isfinite(y)) {
        difference = std::max(difference, std::abs(x - y));
        largest = std::max(largest, std::abs(y));
      } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
        return HUGE_VAL;
      }
    }
  }
  return difference == 0 ? 0 : difference / largest;
}

double difference_between(const CallOnCopy& ours, const CallOnCopy& theirs) {
  switch (real_of(Type{ours.call().shape.result_type})) {
    case Type::f16: return difference_of<Half, float>(ours, theirs);
    case Type::bf16: return difference_of<BFloat16, float>(ours, theirs);
    case Type::f32: return difference_of<float>(ours, theirs);
    default: return difference_of<double>(ours, theirs);
  }
}

/// The inputs are the program's, so they cannot be rotated out of the cache.
template <class Run>
double seconds_of(const cliffless_context* context, Run run) {
  cliffless_work work{};
  work.size = sizeof work;
  work.user = &run;
  work.run = [](void* user, std::int64_t /*copy*/) { return (*static_cast<Run*>(user))(); };
  work.hot = 1;
  work.seconds = 0.002;
  cliffless_timing timing{};
  timing.size = sizeof timing;
  must(libraries().measure(context, &work, &timing));
  return timing.seconds;
}

}  // namespace

Verification verify(const Call& call, const Forward& forward, const cliffless_context* context,
                    CUstream stream) {
  Verification found;
  try {
    if (call.shape.operation == Operation::syev)
      throw std::runtime_error("eigenvectors are not unique");
    const CallOnCopy ours(call, context, stream);
    const CallOnCopy theirs(call, context, stream);
    const Job job(ours.call());
    must(job.run(context));
    if (const cublasStatus_t status = forward(theirs.call().c); status != CUBLAS_STATUS_SUCCESS)
      throw std::runtime_error("cuBLAS returned the status " + std::to_string(status));
    found.difference = difference_between(ours, theirs);
    found.seconds = seconds_of(context, [&] { return job.run(context); });
    found.cublas_seconds = seconds_of(context, [&] {
      return forward(theirs.call().c) == CUBLAS_STATUS_SUCCESS ? CLIFFLESS_OK
                                                               : CLIFFLESS_DEVICE_ERROR;
    });
  } catch (const std::exception& error) {
    found.failure = ShortText(error.what());
  }
  return found;
}

}  // namespace cliffless::dropin
