#include "launch/shared_ledger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace cliffless::launch {

const dropin::Ledger& share_ledger(bool verifies) {
  using dropin::Ledger;
  const int first = memfd_create("cliffless-ledger", MFD_CLOEXEC);
  // Clear of the standard streams, any of which may be closed.
  const int descriptor = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  void* memory = MAP_FAILED;
  if (descriptor >= 0 && close(first) == 0 && ftruncate(descriptor, sizeof(Ledger)) == 0)
    memory = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory for --stats");

  auto& ledger = *static_cast<Ledger*>(memory);
  ledger.signature = Ledger::own_signature;
  ledger.verifies = verifies;
  setenv(dropin::ledger_variable, fmt::format("/proc/{}/fd/{}", getpid(), descriptor).c_str(), 1);
  return ledger;
}

}  // namespace cliffless::launch
