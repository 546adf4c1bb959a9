#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cliffless/tune.hpp"
#include "report/files.hpp"
#include "report/output_file.hpp"
#include "report/text.hpp"

namespace cliffless::cli {
namespace {

std::string why_no_gpu() {
  try {
    Context::cuda();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace

int info(const CommonFlags& common) {
  const Context context = open_device(common);
  const auto json = common.json ? std::optional<report::OutputFile>(*common.json) : std::nullopt;
  report::Machine machine = measure_machine(context);
  if (context.is_cuda()) machine.transfers = measure_transfers(context);

  std::string text = report::machine_text(machine);
  if (context.is_cuda()) text += fmt::format("{}\n", describe_profile(context).summary);
  if (const int gpus = cuda_device_count(); gpus == 0) {
    text += fmt::format("No GPU ({})\n", why_no_gpu());
  } else if (gpus > 1) {
    text += fmt::format("There are {} GPUs: choose one with --device cuda:N\n", gpus);
  }
  fmt::print(json && json->is_standard_output() ? stderr : stdout, "{}", text);
  if (json) json->write(report::to_json({common.command, machine}));
  return 0;
}

}  // namespace cliffless::cli
