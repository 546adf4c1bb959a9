#pragma once

#include <functional>
#include <memory>
#include <span>

#include "bench/gemm_data.hpp"
#include "cliffless/measure.hpp"
#include "report/result.hpp"

namespace cliffless::bench {

/// The memory that the most demanding case needs. Throws, naming a case, if the device lacks it.
std::size_t memory_for(std::span<const GemmCase> cases, const DeviceInfo& device);

std::unique_ptr<Peer> make_peer(const Context& context);

/// Checks and times our product and the peer's, on the same data.
class GemmBench {
 public:
  /// `seconds` is the sampling time for each contender and case.
  GemmBench(Context context, const report::Machine& machine, Workbench& workbench, Peer& peer,
            double seconds)
      : context_(std::move(context)),
        machine_(machine),
        workbench_(workbench),
        peer_(peer),
        seconds_(seconds) {}

  [[nodiscard]] report::Result run(const GemmCase& gemm) const;

 private:
  [[nodiscard]] report::Attempt attempt(std::string name, const GemmCase& gemm,
                                        const GemmData& data,
                                        const std::function<void(std::int64_t)>& work) const;

  Context context_;
  const report::Machine& machine_;
  Workbench& workbench_;
  Peer& peer_;
  double seconds_;
};

}  // namespace cliffless::bench
