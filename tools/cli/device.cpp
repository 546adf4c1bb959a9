#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "cli/commands.hpp"

namespace cliffless::cli {

Context open_device(const CommonFlags& common) {
  const std::string name = common.device.value_or(cuda_device_count() > 0 ? "cuda" : "cpu");
  if (name == "cpu") return Context::cpu({.threads = common.threads});

  int ordinal = name == "cuda" ? 0 : -1;
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    const char* end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, ordinal).ptr != end) ordinal = -1;
  }
  if (ordinal < 0)
    throw std::invalid_argument(
        fmt::format("--device: '{}' is none of cpu, cuda and cuda:N", name));
  if (common.threads != 0) throw std::invalid_argument("--threads needs --device cpu");
  return Context::cuda(nullptr, {.device = ordinal});
}

report::Machine measure_machine(const Context& context) {
  return {.device = context.is_cuda() ? fmt::format("cuda:{}", context.device()) : "cpu",
          .info = describe_device(context),
          .ceilings = measure_ceilings(context)};
}

}  // namespace cliffless::cli
