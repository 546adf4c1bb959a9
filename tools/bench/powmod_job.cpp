#include "bench/powmod_job.hpp"

#include <omp.h>

#include <algorithm>

#include "bench/alignment.hpp"
#include "bench/openssl_peer.hpp"
#include "bench/stopwatch.hpp"

namespace cliffless::bench {
namespace {

class PowmodRun {
 public:
  PowmodRun(const PowmodCase& x, const Rig& rig)
      : x_(x),
        rig_(rig),
        data_(x),
        peer_(x, data_, rig.context.is_cuda() ? omp_get_max_threads() : rig.context.threads()) {}

  report::Result result() {
    report::Result result{.op = "powmod",
                          .label = x_.label(),
                          .parameters = {{"bits", x_.bits},
                                         {"exponent-bits", x_.exponent_bits},
                                         {"batch", x_.batch},
                                         {"shared", x_.shared()},
                                         {"secret", x_.secret},
                                         {"even", x_.even}},
                          .bytes = x_.bytes(),
                          .operations = x_.multiply_adds(),
                          .floor_seconds = x_.floor_seconds(rig_.machine.ceilings),
                          .bound_by_memory = false,
                          .ours = attempt_on_device(),
                          .peer = peer_.attempt(),
                          .items = x_.batch};
    if (!result.ok()) return result;
    try {
      result.seconds_with_transfers =
          rig_.context.is_cuda() ? seconds_from_host() : seconds_of(result.ours);
    } catch (const Error& error) {
      result.ours = {.name = result.ours.name,
                     .failure = std::string("from host memory: ") + error.what()};
    }
    return result;
  }

 private:
  /// Calls powmod or plan_powmod on the data's block, or on a copy of it.
  template <class Function>
  auto call(Function function, std::uint32_t* block) const {
    return function(rig_.context, data_.base.view(block), data_.exponent.view(block),
                    data_.modulus.view(block), data_.result.view(block),
                    PowmodOptions{.secret_exponent = x_.secret});
  }

  std::span<std::uint32_t> host_results() {
    return std::span(data_.block).subspan(data_.result.start);
  }

  report::Attempt attempt_on_device() {
    auto* block = reinterpret_cast<std::uint32_t*>(rig_.workbench.memory());
    const cliffless_range output{block + data_.result.start, host_results().size_bytes()};
    rig_.workbench.transfer(block, data_.block.data(), 4 * data_.result.start);
    const auto check = [&] {
      rig_.workbench.transfer(host_results().data(), output.data, output.bytes);
      return peer_.agrees() ? Verdict{0, true} : Verdict{HUGE_VAL, false};
    };
    return rig_.attempt(call(plan_powmod, block).kernel, [&](std::int64_t) { call(powmod, block); },
                        check, {.outputs = {output}, .bytes = 4 * data_.block.size()});
  }

  /// The median of at least three calls, after one whose results must equal the checked ones.
  double seconds_from_host() {
    const numbers::Limbs checked(host_results().begin(), host_results().end());
    std::ranges::fill(host_results(), ~0U);
    const auto work = [this] { call(powmod, data_.block.data()); };
    work();
    if (!std::ranges::equal(host_results(), checked))
      throw Error(Status::wrong_result, "the result is wrong, so there is no time");

    std::vector<double> times;
    double total = 0;
    while (times.size() < 3 || total < rig_.sample_seconds) {
      times.push_back(seconds_taken(work));
      total += times.back();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

  const PowmodCase& x_;
  const Rig& rig_;
  PowmodData data_;
  OpensslPeer peer_;
};

}  // namespace

Job job_for(const PowmodCase& powmod) {
  const double bytes = powmod.bytes() + 4 * operand_alignment;
  return {.label = powmod.label(),
          .bytes = bytes,
          .host_bytes = bytes,
          .hot = true,  // one copy: a call is long enough to be a sample on its own
          .run = [powmod](const Rig& rig, std::int64_t /*copies*/) {
            return PowmodRun(powmod, rig).result();
          }};
}

}  // namespace cliffless::bench
