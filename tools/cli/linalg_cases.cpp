#include "cli/linalg_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

namespace cliffless::cli {
namespace {

const std::vector<std::string> names(linalg::operation_names.begin(),
                                     linalg::operation_names.end());

std::vector<std::int64_t> right_hand_sides_in(const Given& given) {
  std::vector<std::int64_t> all;
  for (const std::string& text : given.texts) {
    for (const auto part : std::views::split(text, ',')) {
      const std::string item(part.begin(), part.end());
      std::ranges::copy(item == "n" ? std::vector{bench::LinalgRequest::as_many_as_rows}
                                    : parse_integers({given.flag, {item}}, 1),
                        std::back_inserter(all));
    }
  }
  return all;
}

}  // namespace

bool is_of_linalg(const std::string& subcommand) {
  return subcommand == "linalg" || std::ranges::count(names, subcommand) > 0;
}

std::vector<bench::LinalgCase> linalg_cases(const std::string& subcommand, const CaseFlags& flags,
                                            double bytes) {
  bench::LinalgRequest request{.common = {.values_only = flags.values_only,
                                          .pointers = flags.pointers,
                                          .hot = flags.hot,
                                          .wait = flags.wait},
                               .types = parse_types(flags.type),
                               .sides = parse_integers(flags.sizes, 1),
                               .rhs = right_hand_sides_in(flags.rhs),
                               .batches = parse_integers(flags.batch, 1),
                               .pads = parse_integers(flags.pad, 0),
                               .offsets = parse_integers(flags.offset, 0),
                               .bytes = bytes};
  for (const std::string& name :
       subcommand == "linalg" ? parse_words(flags.operations, names) : std::vector{subcommand})
    request.operations.push_back(
        static_cast<linalg::Operation>(std::ranges::find(names, name) - names.begin()));
  for (const Type type : request.types) {
    if (size_of(type) < 4)
      throw std::invalid_argument(
          fmt::format("--type: {} is none of f32, f64, c64, c128", name_of(type)));
  }
  return flags.random > 0 ? random_cases(request, flags.random, flags.seed)
                          : every_combination(request);
}

}  // namespace cliffless::cli
