#include "bench/job.hpp"

#include <algorithm>
#include <cmath>

#include "bench/alignment.hpp"
#include "bench/cuda/entry.hpp"
#include "report/units.hpp"

namespace cliffless::bench {

report::Attempt Rig::attempt(std::string name, const std::function<void(std::int64_t)>& work,
                             const std::function<Verdict()>& check, MeasureOptions options) const {
  report::Attempt attempt{std::move(name)};
  options.seconds = sample_seconds;
  if (check) {
    options.check = [&] {
      const Verdict verdict = check();
      attempt.error = verdict.error;
      return verdict.right;
    };
  }
  try {
    attempt.timing = measure(context, work, options);
  } catch (const Error& error) {
    attempt.failure = error.what();
  }
  return attempt;
}

std::int64_t copies_for(const Job& job, const DeviceInfo& device) {
  constexpr double most = 64;
  // A little more, since job.bytes may be an overestimate.
  return job.hot ? 1
                 : static_cast<std::int64_t>(
                       std::min(most, std::ceil(2.1 * device.cache_bytes / job.bytes)));
}

std::size_t memory_for(std::span<const Job> jobs, const DeviceInfo& device) {
  const bool is_gpu = device.architecture > 0;
  // The rest is for evicting the cache, and for the peer.
  const double usable = 0.95 * device.free_bytes - 2.0 * device.cache_bytes;
  double most = 0;
  for (const Job& job : jobs) {
    const double data = job.bytes * copies_for(job, device);
    const double needed =
        data + (is_gpu ? 0 : job.host_bytes * std::min<double>(job.batch, device.processors));
    if (needed > usable) {
      throw Error(Status::out_of_memory,
                  fmt::format("{} does not fit in memory: it needs {}, and {} can spare {}",
                              job.label, report::format_bytes(needed), device.name,
                              report::format_bytes(std::max(usable, 0.0))));
    }
    most = std::max(most, data);
  }
  return next_multiple(static_cast<std::int64_t>(std::ceil(most)), operand_alignment);
}

std::unique_ptr<Peer> make_peer(const Context& context) {
  if constexpr (built_with_cuda) {
    if (context.is_cuda()) return make_cublas_peer(context);
  }
  return make_openblas_peer(context);
}

}  // namespace cliffless::bench
