#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <utility>

#include "cli/commands.hpp"
#include "numbers/powmod_batch.hpp"
#include "numbers/powmod_parser.hpp"

namespace cliffless::cli {
namespace {

using namespace std::chrono_literals;
using numbers::PowmodItem;
using Clock = std::chrono::steady_clock;

void check_written(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot write the results");
}

/// The lines that have been read and not yet answered.
class Backlog {
 public:
  Backlog(const Context& context, const table::Reader& reader, bool hex)
      : context_(context),
        reader_(reader),
        hex_(hex),
        most_items_(context.is_cuda() ? 1 << 18 : 256 * context.threads()) {}

  void add(PowmodItem item) {
    if (items_.empty()) since_ = Clock::now();
    limbs_ += item.base.size() + item.exponent.size() + item.modulus.size();
    items_.push_back(std::move(item));
    lines_.push_back(reader_.line_number());
  }

  /// When there is enough to fill the device, or the input pauses: its writer may be waiting for
  /// the answers. A busy pipe runs dry for moments, which a young backlog sits out.
  bool is_due(table::LineReader& input) const {
    constexpr std::size_t most_limbs = 1 << 23;
    if (items_.empty()) return false;
    return items_.size() >= most_items_ || limbs_ >= most_limbs ||
           !input.is_ready(Clock::now() - since_ < 250ms ? 2ms : 0ms);
  }

  void answer() {
    limbs_ = 0;
    const std::vector<std::int64_t> lines = std::exchange(lines_, {});
    const auto powers = numbers::powers_of(context_, std::exchange(items_, {}));
    for (const auto& limbs : powers) {
      const numbers::BigNumber result(limbs);
      check_written(std::puts((hex_ ? result.hex() : result.decimal()).c_str()) != EOF);
    }
    check_written(std::fflush(stdout) == 0);
    if (powers.size() == lines.size()) return;
    throw std::runtime_error(reader_.located(
        "the exponent is negative, and the base has no inverse", lines[powers.size()]));
  }

 private:
  Context context_;
  const table::Reader& reader_;
  bool hex_;
  std::size_t most_items_;
  std::vector<PowmodItem> items_;
  std::vector<std::int64_t> lines_;
  std::size_t limbs_ = 0;
  Clock::time_point since_;
};

}  // namespace

int powmod(const CommonFlags& common, const PowmodFlags& flags) {
  table::LineReader input(flags.file);
  table::Reader reader(input, numbers::powmod_format);
  Backlog backlog(open_device(common), reader, flags.hex);
  try {
    while (const auto row = reader.next()) {
      if (!row->empty()) backlog.add(numbers::item_in(*row));
      if (backlog.is_due(input)) backlog.answer();
    }
  } catch (const table::BadLine& error) {
    backlog.answer();
    throw std::runtime_error(reader.located(error.what()));
  }
  backlog.answer();
  return 0;
}

}  // namespace cliffless::cli
