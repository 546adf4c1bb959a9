#include "binary/elf.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>

namespace cliffless::binary {
namespace {

template <class Record>
Record record_at(Bytes table, std::uint64_t index, const char* what) {
  return table.read<Record>(index * sizeof(Record), what);
}

/// Names may share their ends, so a small table could spell gigabytes of them.
class Names {
 public:
  Names(Bytes table, Bytes file) : table_(table), allowance_(16 * file.size()) {}

  std::string_view at(std::uint64_t offset) {
    const std::string_view name = table_.string_at(offset);
    if (name.size() > allowance_) reject("damaged: its names are far longer than the file");
    allowance_ -= name.size();
    return name;
  }

 private:
  Bytes table_;
  std::size_t allowance_;
};

}  // namespace

bool is_elf(Bytes file) { return file.chars().starts_with(ELFMAG); }

Elf::Elf(Bytes file) : file_(file) {
  if (!is_elf(file)) reject("damaged: it does not start with an ELF header");
  const auto header = file.read<Elf64_Ehdr>(0, "the ELF header");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    reject("only 64-bit little-endian ELF is supported");
  }
  // A cubin ends with this table, so nothing else would show that its last bytes are missing.
  std::ignore = file.part(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize,
                          "the table of segments");
  if (header.e_shoff == 0) return;
  if (header.e_shentsize != sizeof(Elf64_Shdr)) {
    reject("damaged: its section headers have {} bytes, not 64", header.e_shentsize);
  }

  // Numbers that outgrow the header's 16 bits are in the first section's.
  const auto first = file.read<Elf64_Shdr>(header.e_shoff, "the section table");
  const std::uint64_t count =
      header.e_shnum != 0 ? header.e_shnum : std::min<std::uint64_t>(first.sh_size, UINT32_MAX);
  const Bytes table = file.part(header.e_shoff, count * sizeof(Elf64_Shdr), "the section table");
  const auto strings = record_at<Elf64_Shdr>(
      table, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx,
      "the header of the sections' names");
  Names names(file.part(strings.sh_offset, strings.sh_size, "the table of sections' names"), file);

  sections_.reserve(count);
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto raw = record_at<Elf64_Shdr>(table, index, "a section header");
    sections_.push_back({names.at(raw.sh_name), raw.sh_type, raw.sh_flags, raw.sh_offset,
                         raw.sh_size, raw.sh_link, raw.sh_info});
  }
}

const Section& Elf::section(std::uint64_t index) const {
  if (index >= sections_.size()) {
    reject("damaged: it refers to section {}, but has {}", index, sections_.size());
  }
  return sections_[index];
}

Bytes Elf::content(const Section& section, const char* what) const {
  return section.type == SHT_NOBITS ? Bytes() : file_.part(section.offset, section.size, what);
}

Bytes Elf::content(std::string_view name, const char* what) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? Bytes() : content(*found, what);
}

std::vector<Symbol> Elf::symbols() const {
  const auto found = std::ranges::find(sections_, SHT_SYMTAB, &Section::type);
  if (found == sections_.end()) reject("damaged: it has no symbol table");
  const Bytes table = content(*found, "the symbol table");
  Names names(content(section(found->link), "the table of symbols' names"), file_);
  const Bytes wide_indices = content(".symtab_shndx", "the table of symbols' sections");

  std::vector<Symbol> symbols(table.size() / sizeof(Elf64_Sym));
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const auto raw = record_at<Elf64_Sym>(table, index, "a symbol");
    std::uint32_t home = raw.st_shndx < SHN_LORESERVE ? raw.st_shndx : 0;
    if (raw.st_shndx == SHN_XINDEX) home = wide_indices.read<std::uint32_t>(4 * index);
    symbols[index] = {names.at(raw.st_name), ELF64_ST_TYPE(raw.st_info) == STT_FUNC,
                      raw.st_other,          home,
                      raw.st_value,          raw.st_size};
  }
  return symbols;
}

}  // namespace cliffless::binary
