#include "cpu/process.hpp"

#include <link.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

namespace cliffless::cpu {
namespace {

bool needs_openmp(const dl_phdr_info& object, const ElfW(Dyn) * dynamic) {
  ElfW(Addr) names = 0;
  for (const auto* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  if (names < object.dlpi_addr) names += object.dlpi_addr;  // not every loader relocates it
  for (const auto* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    const std::string_view name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
    if (name.starts_with("libgomp") || name.starts_with("libomp")) return true;
  }
  return false;
}

}  // namespace

std::vector<pid_t> threads_of_process() {
  std::vector<pid_t> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
    ids.push_back(std::stoi(task.path().filename()));
  return ids;
}

bool is_forked_process() {
  constexpr unsigned forked_without_exec = 0x40;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  // The flags are the seventh field after the name, which may hold any character.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string flags;
  for (int field = 0; field < 7; ++field) fields >> flags;
  return (std::stoul(flags) & forked_without_exec) != 0;
}

bool program_links_openmp() {
  const auto check = [](dl_phdr_info* object, std::size_t, void*) -> int {
    if (std::string_view(object->dlpi_name).find("libopenblas") != std::string_view::npos) return 0;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto* dynamic = reinterpret_cast<const ElfW(Dyn)*>(object->dlpi_addr + segment.p_vaddr);
      return dynamic != _DYNAMIC && needs_openmp(*object, dynamic) ? 1 : 0;
    }
    return 0;
  };
  return dl_iterate_phdr(check, nullptr) != 0;
}

}  // namespace cliffless::cpu
