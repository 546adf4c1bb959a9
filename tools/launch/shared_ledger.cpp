#include "launch/shared_ledger.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "launch/memory_file.hpp"

namespace cliffless::launch {

const dropin::Ledger& share_ledger(dropin::Purpose purpose) {
  using dropin::Ledger;
  const int descriptor = share_file(dropin::ledger_variable).descriptor;
  void* memory = MAP_FAILED;
  if (ftruncate(descriptor, sizeof(Ledger)) == 0)
    memory = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory for the ledger");

  auto& ledger = *static_cast<Ledger*>(memory);
  ledger.signature = Ledger::own_signature;
  ledger.purpose = purpose;
  return ledger;
}

}  // namespace cliffless::launch
