#include "binary/functions.hpp"

#include <algorithm>

#include "binary/attributes.hpp"
#include "binary/frame.hpp"
#include "binary/toolchain.hpp"

namespace cliffless::binary {
namespace {

using Id = Attribute::Id;

constexpr std::uint8_t kernel_flag = 0x10;  // in a symbol's st_other
constexpr std::uint32_t spill_annotation = 1;
constexpr std::uint32_t first_toolkit_to_mark_spills = 126;
constexpr std::uint32_t unknown_stack_size = UINT32_MAX;

int checked(std::uint64_t value, std::uint64_t most, const char* what) {
  if (value > most) reject("damaged: a function claims {} {}", value, what);
  return static_cast<int>(value);
}

int threads_in(const Attribute& sides) {
  std::uint64_t threads = 1;
  for (int side = 0; side < 3; ++side) {
    threads = std::min<std::uint64_t>(threads * sides.word(side), 1 << 20);
  }
  return static_cast<int>(threads);
}

/// A private copy is called $KERNEL$FUNCTION.
bool is_library_routine(std::string_view name) {
  if (name.starts_with('$')) name.remove_prefix(name.rfind('$') + 1);
  return name.starts_with("__internal_") || name.starts_with("__cuda");
}

class Reader {
 public:
  explicit Reader(const Elf& cubin)
      : cubin_(cubin), toolchain_(cubin), symbols_(cubin.symbols()), unread_(cubin.file().size()) {}

  Functions read() && {
    read_symbols();
    read_sizes();
    read_sections();
    read_calls();
    for (auto& [index, function] : functions_) read_code(index, function);
    return std::move(functions_);
  }

 private:
  /// Sections that overlap could make a small file take for ever.
  Bytes content(const Section& section, const char* what) {
    const Bytes bytes = cubin_.content(section, what);
    if (bytes.size() > unread_) reject("damaged: its sections overlap");
    unread_ -= bytes.size();
    return bytes;
  }

  [[nodiscard]] const Symbol& symbol_at(std::uint32_t index) const {
    if (index >= symbols_.size()) {
      reject("damaged: it refers to symbol {}, but has {}", index, symbols_.size());
    }
    return symbols_[index];
  }

  /// Null for one that is in another file, or inside another function's section.
  Function* function_of(const Symbol& symbol) {
    const auto found = functions_.find(symbol.section);
    return found == functions_.end() || symbol.value != 0 ? nullptr : &found->second;
  }

  void read_symbols() {
    for (const Symbol& symbol : symbols_) {
      if (!symbol.is_function || symbol.section == 0) continue;
      const Section& code = cubin_.section(symbol.section);
      if (symbol.value != 0) {
        Frame& frame = frames_[symbol.section];
        if (is_library_routine(symbol.name))
          frame.library_code.push_back({symbol.value, symbol.size});
        frame.has_double_trig |= symbol.name.ends_with("trig_reduction_slowpathd");
        continue;
      }
      Function& function = functions_[symbol.section];
      if (function.is_kernel) continue;  // an alias
      function.is_kernel = (symbol.other & kernel_flag) != 0;
      function.own.symbol = symbol.name;
      function.own.architecture = toolchain_.architecture();
      function.own.build = toolchain_.build_of(symbol.name);
      function.own.linked = !cubin_.is_relocatable();
      // Older cubins have these two in the section's header alone.
      function.own.registers = static_cast<int>(code.info >> 24);
      if (cubin_.abi_version() < 8) function.own.barriers = static_cast<int>(code.flags >> 20 & 31);
    }
  }

  void read_sizes() {
    for (const Attribute& attribute : attributes_in(cubin_.content(".nv.info", "its attributes"))) {
      const Id id = attribute.id;
      if (id != Id::registers && id != Id::frame_size && id != Id::stack_size) continue;
      Function* function = function_of(symbol_at(attribute.word(0)));
      if (function == nullptr) continue;
      const std::uint32_t value = attribute.word(1);
      if (id == Id::registers) function->own.registers = checked(value, 1024, "registers");
      if (id == Id::frame_size) function->frame_bytes = value;
      if (id == Id::stack_size && value != unknown_stack_size) function->own.stack_bytes = value;
    }
  }

  void read_sections() {
    for (const Section& section : cubin_.sections()) {
      const auto owner = functions_.find(section.info);
      if (owner == functions_.end()) continue;
      Kernel& own = owner->second.own;
      if (section.name.starts_with(".nv.shared.")) {
        // From Hopper on, linking puts the driver's share at the start of the section.
        const int reserved = own.linked && own.architecture.sm >= 90 ? 1024 : 0;
        const int bytes = checked(section.size, INT32_MAX, "bytes of shared memory");
        own.shared_bytes = bytes >= reserved ? bytes - reserved : bytes;
      } else if (section.name.starts_with(".nv.info.")) {
        for (const Attribute& attribute :
             attributes_in(content(section, "a function's attributes"))) {
          note(attribute, own, frames_[section.info]);
        }
      }
    }
  }

  void note(const Attribute& attribute, Kernel& own, Frame& frame) const {
    switch (attribute.id) {
      case Id::max_threads: own.max_threads = threads_in(attribute); break;
      case Id::required_threads: own.required_threads = threads_in(attribute); break;
      case Id::register_cap: own.register_cap = attribute.value; break;
      case Id::barriers: own.barriers = attribute.value & 0xff; break;
      case Id::toolkit:
        frame.spills_are_marked = attribute.word(0) >= first_toolkit_to_mark_spills;
        break;
      case Id::externals:
        for (std::size_t i = 0; i < attribute.words(); ++i) {
          frame.calls_printf |= symbol_at(attribute.word(i)).name == "vprintf";
        }
        break;
      case Id::annotations:
        // Another kind may have another length, so nothing after it can be trusted.
        for (std::size_t i = 0; i < attribute.words() && attribute.word(i) == spill_annotation;
             i += 2) {
          frame.marked_spills.push_back(attribute.word(i + 1));
        }
        break;
      default: break;
    }
  }

  /// Pairs of symbols, in lists that each start with (0, a negative number). The first has the
  /// calls.
  void read_calls() {
    const Bytes graph = cubin_.content(".nv.callgraph", "the call graph");
    for (std::uint64_t offset = 8; offset < graph.size(); offset += 8) {
      if (graph.read<std::int32_t>(offset + 4) < 0) break;
      const Symbol& from = symbol_at(graph.read<std::uint32_t>(offset));
      const Symbol& to = symbol_at(graph.read<std::uint32_t>(offset + 4));
      if (to.name == "vprintf") frames_[from.section].calls_printf = true;
      Function* caller = function_of(from);
      if (caller != nullptr && function_of(to) != nullptr) caller->callees.push_back(to.section);
    }
  }

  void read_code(std::uint32_t index, Function& function) {
    Kernel& own = function.own;
    const Bytes code = content(cubin_.section(index), "a function's code");
    Frame& frame = frames_[index];
    if (function.frame_bytes == 0 && frame.marked_spills.empty()) return;
    frame.bytes = function.frame_bytes;
    frame.is_at_register_cap = function.is_kernel && own.registers >= own.register_cap;
    own.local = explain_frame(std::move(frame), scan_code(code, own.architecture.sm));
    if (!function.is_kernel && is_library_routine(own.symbol)) {
      own.local.array_bytes = own.local.indexed_loads = 0;
    }
  }

  const Elf& cubin_;
  Toolchain toolchain_;
  std::vector<Symbol> symbols_;
  std::uint64_t unread_;
  Functions functions_;
  std::map<std::uint32_t, Frame> frames_;
};

}  // namespace

Functions functions_in(const Elf& cubin) { return Reader(cubin).read(); }

}  // namespace cliffless::binary
