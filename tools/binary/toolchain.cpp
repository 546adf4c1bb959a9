#include "binary/toolchain.hpp"

#include <algorithm>
#include <vector>

namespace cliffless::binary {
namespace {

/// The text of a note for each run of ptxas or nvlink, with its flags. Older cubins have none.
std::vector<std::string_view> tool_notes(const Elf& cubin) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  const Bytes section = cubin.content(".note.nv.tkinfo", "the toolkit's notes");
  std::vector<std::string_view> notes;
  for (std::uint64_t offset = 0; offset < section.size();) {
    const std::uint64_t start = offset + 12 + padded(section.read<std::uint32_t>(offset));
    const Bytes note = section.part(start, section.read<std::uint32_t>(offset + 4), "a note");
    notes.push_back(note.chars());
    offset = start + padded(note.size());
  }
  return notes;
}

bool mentions(std::string_view note, std::string_view text) {
  return note.find(text) != std::string_view::npos;
}

Architecture architecture_of(const Elf& cubin, const std::vector<std::string_view>& notes) {
  using enum Architecture::Features;
  // The layout of the flags changed with Blackwell, and for all cards with CUDA 13.
  if (cubin.abi_version() < 8) {
    return {static_cast<int>(cubin.flags() & 0xff),
            (cubin.flags() & 0x800) != 0 ? specific : portable};
  }
  const int sm = static_cast<int>(cubin.flags() >> 8 & 0xff);
  for (const Architecture candidate : {Architecture{sm, specific}, Architecture{sm, family}}) {
    if (!notes.empty() && mentions(notes.front(), "-arch " + candidate.name())) return candidate;
  }
  return {sm};
}

/// For the debugger, -G lists each function's name, its count of registers, and a byte for each.
std::set<std::string_view> debugged_functions(const Elf& cubin) {
  const Bytes table = cubin.content(".nv_debug_info_reg_type", "the debugger's table");
  std::set<std::string_view> names;
  for (std::uint64_t offset = 0; offset < table.size();) {
    const std::string_view name = table.string_at(offset);
    offset += name.size() + 1;
    if (name.empty()) continue;
    names.insert(name);
    offset += std::uint64_t{4} + table.read<std::uint32_t>(offset);
  }
  return names;
}

}  // namespace

Toolchain::Toolchain(const Elf& cubin) : debugged_(debugged_functions(cubin)) {
  std::vector<std::string_view> notes = tool_notes(cubin);
  architecture_ = architecture_of(cubin, notes);
  // Notes do not say which functions they cover, so they must all agree.
  std::erase_if(notes, [](std::string_view note) { return !mentions(note, "ptxas"); });
  is_unoptimised_ = !notes.empty() && std::ranges::all_of(notes, [](std::string_view note) {
    return mentions(note, "-O 0 ");
  });
}

Build Toolchain::build_of(std::string_view function) const {
  if (debugged_.contains(function)) return Build::debug;
  return is_unoptimised_ ? Build::unoptimised : Build::optimised;
}

}  // namespace cliffless::binary
