#include "launch/shared_statistics.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "launch/memory_file.hpp"

namespace cliffless::launch {

const dropin::CallStatistics& share_statistics(dropin::Purpose purpose) {
  using dropin::CallStatistics;
  const int descriptor = share_file(dropin::statistics_variable).descriptor;
  void* memory = MAP_FAILED;
  if (ftruncate(descriptor, sizeof(CallStatistics)) == 0)
    memory =
        mmap(nullptr, sizeof(CallStatistics), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(),
                            "cannot share memory for the call statistics");

  auto& statistics = *static_cast<CallStatistics*>(memory);
  statistics.signature = CallStatistics::own_signature;
  statistics.purpose = purpose;
  return statistics;
}

}  // namespace cliffless::launch
