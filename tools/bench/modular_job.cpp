#include "bench/modular_job.hpp"

#include <omp.h>

#include <algorithm>

#include "bench/alignment.hpp"
#include "bench/openssl_peer.hpp"
#include "bench/stopwatch.hpp"

namespace cliffless::bench {
namespace {

class ModularRun {
 public:
  ModularRun(const ModularCase& x, const Rig& rig)
      : x_(x),
        rig_(rig),
        data_(x),
        peer_(x, data_, rig.context.is_cuda() ? omp_get_max_threads() : rig.context.threads()) {}

  report::Result result() {
    report::Result result{.op = x_.name(),
                          .label = x_.label(),
                          .parameters = parameters(),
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
  [[nodiscard]] std::vector<report::Parameter> parameters() const {
    std::vector<report::Parameter> all = {{"bits", x_.bits}};
    if (x_.has_exponents()) all.push_back({"exponent-bits", x_.exponent_bits});
    if (x_.operation == ModularOperation::prodmod) all.push_back({"terms", x_.terms});
    all.insert(
        all.end(),
        {{"batch", x_.batch}, {"shared", x_.shared()}, {"secret", x_.secret}, {"even", x_.even}});
    return all;
  }

  /// On the data's block, or on a copy of it. `either` is given the operation and its planner.
  template <class Either>
  auto call(const Either& either, std::uint32_t* block) const {
    const Context& context = rig_.context;
    const auto a = data_.base.view(block), b = data_.exponent.view(block);
    const auto n = data_.modulus.view(block), result = data_.result.view(block);
    switch (x_.operation) {
      case ModularOperation::mulmod:
        return either(mulmod, plan_mulmod)(context, a, b, n, result, {});
      case ModularOperation::addmod:
        return either(addmod, plan_addmod)(context, a, b, n, result, {});
      case ModularOperation::invmod:  // some random values have no inverse
        return either(invmod, plan_invmod)(
            context, a, n, result, {reinterpret_cast<std::int64_t*>(block + data_.status.start)});
      case ModularOperation::prodmod: {
        ProdmodOptions options;
        if (x_.has_exponents()) options.exponents = b;
        return either(prodmod, plan_prodmod)(context, a, n, result, options);
      }
      case ModularOperation::is_probable_prime:
        return either(is_probable_prime, plan_is_probable_prime)(context, n, result);
      default:
        return either(powmod, plan_powmod)(context, a, b, n, result,
                                           {.secret_exponent = x_.secret});
    }
  }

  void run(std::uint32_t* block) const {
    call([](auto operation, auto /*planner*/) { return operation; }, block);
  }

  [[nodiscard]] Plan plan(std::uint32_t* block) const {
    return call([](auto /*operation*/, auto planner) { return planner; }, block);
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
    return rig_.attempt(plan(block).kernel, [&](std::int64_t) { run(block); }, check,
                        {.outputs = {output}, .bytes = 4 * data_.block.size()});
  }

  /// The median of at least three calls, after one whose results must equal the checked ones.
  double seconds_from_host() {
    const numbers::Limbs checked(host_results().begin(), host_results().end());
    std::ranges::fill(host_results(), ~0U);
    const auto work = [this] { run(data_.block.data()); };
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

  const ModularCase& x_;
  const Rig& rig_;
  ModularData data_;
  OpensslPeer peer_;
};

}  // namespace

Job job_for(const ModularCase& x) {
  const double bytes = x.bytes() + 5 * operand_alignment;
  return {
      .label = x.label(),
      .bytes = bytes,
      .host_bytes = bytes,
      .hot = true,  // one copy: a call is long enough to be a sample on its own
      .run = [x](const Rig& rig, std::int64_t /*copies*/) { return ModularRun(x, rig).result(); }};
}

}  // namespace cliffless::bench
