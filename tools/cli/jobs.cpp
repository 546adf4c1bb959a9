#include "cli/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "bench/combinations.hpp"
#include "bench/gemm_job.hpp"
#include "bench/linalg_job.hpp"
#include "bench/modular_job.hpp"
#include "bench/transpose_job.hpp"
#include "cli/linalg_cases.hpp"
#include "cli/modular_cases.hpp"
#include "cli/permute_cases.hpp"
#include "cli/shapes_file.hpp"

namespace cliffless::cli {
namespace {

/// Far more, and the true result would overflow a half.
constexpr double largest_beta = 1000;

/// The shapes that the sizes give, or else the flags for each side.
std::vector<Sides> shapes_in(const CaseFlags& flags, const std::vector<Given>& sides,
                             const char* side_flags, const char* usual) {
  const auto given =
      std::ranges::count_if(sides, [](const Given& side) { return !side.texts.empty(); });
  if (given == 0 && flags.sizes.texts.empty() && flags.random == 0)
    return parse_sizes({"size", {usual}}, sides.size());
  const SampleSeed seed = flags.random > 0 ? SampleSeed(flags.seed) : std::nullopt;
  if (given == 0) return parse_sizes(flags.sizes, sides.size(), seed);
  if (given < std::ssize(sides) || !flags.sizes.texts.empty()) {
    throw std::invalid_argument(std::string("give sizes, or else all of ") + side_flags);
  }
  std::vector<std::vector<std::int64_t>> lists;
  lists.reserve(sides.size());
  for (const Given& side : sides) lists.push_back(parse_integers(side, 1));
  return cross(lists, seed);
}

std::vector<Activation> activations_in(const Given& given, const std::vector<Type>& types) {
  const std::vector<std::string> names(bench::activation_names.begin(),
                                       bench::activation_names.end());
  const auto complex = std::ranges::find_if(types, is_complex);
  std::vector<Activation> all;
  for (const std::string& name : parse_words(given, names)) {
    all.push_back(static_cast<Activation>(std::ranges::find(names, name) - names.begin()));
    if (all.back() != Activation::none && complex != types.end()) {
      throw std::invalid_argument(
          fmt::format("{}: {} needs a real type, not {}", given.flag, name, name_of(*complex)));
    }
  }
  return all;
}

bool asks_for_f32(const Given& given, const std::vector<Type>& types) {
  const std::vector<Type> results = parse_types(given);
  if (results.empty()) return false;
  if (results.size() > 1) throw std::invalid_argument(given.flag + " takes one type");
  for (const Type type : types.empty() ? std::vector{Type::f32} : types) {
    if (results[0] == type || (results[0] == Type::f32 && size_of(type) == 2)) continue;
    throw std::invalid_argument(
        fmt::format("{}: inputs of {} give {}{}, not {}", given.flag, name_of(type), name_of(type),
                    size_of(type) == 2 ? " or f32" : "", name_of(results[0])));
  }
  return results[0] == Type::f32;
}

bench::GemmRequest request_in(const CaseFlags& flags, int operands, double bytes) {
  bench::GemmRequest request = kinds_of_products(flags);
  request.ops = parse_ops(flags.ops, operands, std::ranges::any_of(request.types, is_complex));
  request.batches = parse_integers(flags.batch, 1);
  request.betas = parse_numbers(flags.beta, largest_beta);
  request.pads = parse_integers(flags.pad, 0);
  request.offsets = parse_integers(flags.offset, 0);
  request.precision = flags.precision == "split" ? Precision::split : Precision::plain;
  request.pointers = flags.pointers;
  request.hot = flags.hot;
  request.wait = flags.wait;
  request.beside_read = flags.beside_read;
  request.bytes = bytes;
  return request;
}

std::vector<bench::GemmCase> gemm_cases(const CaseFlags& flags, double bytes) {
  bench::GemmRequest request = request_in(flags, 2, bytes);
  for (const Sides& shape : shapes_in(flags, {flags.m, flags.n, flags.k}, "--m, --n and --k",
                                      "2..4,8,9,16,17,32,33,64")) {
    request.shapes.push_back({shape[0], shape[1], shape[2]});
  }
  if (flags.random == 0) return every_combination(request);
  return flags.skinny ? random_skinny_cases(request, flags.random, flags.seed)
                      : random_cases(request, flags.random, flags.seed);
}

std::vector<Sides> matrices_in(const CaseFlags& flags) {
  return shapes_in(flags, {flags.rows, flags.cols}, "--rows and --cols", "2048,8191..8193");
}

std::vector<bench::GemmCase> gemv_cases(const CaseFlags& flags, double bytes) {
  bench::GemmRequest request = request_in(flags, 1, bytes);
  for (const Sides& shape : matrices_in(flags)) request.shapes.push_back({shape[0], 1, shape[1]});
  return flags.random > 0 ? random_gemvs(request, flags.random, flags.seed) : every_gemv(request);
}

std::vector<bench::TransposeCase> transpose_cases(const CaseFlags& flags, double bytes,
                                                  bool fills) {
  bench::TransposeRequest request{.common = {.in_place = flags.in_place,
                                             .hot = flags.hot,
                                             .wait = flags.wait,
                                             .beside_copy = flags.beside_copy},
                                  .types = parse_types(flags.type, Elements::any),
                                  .batches = parse_integers(flags.batch, 1),
                                  .pads = parse_integers(flags.pad, 0),
                                  .offsets = parse_integers(flags.offset, 0),
                                  .bytes = bytes,
                                  .fills = fills};
  for (const Sides& shape : matrices_in(flags)) request.shapes.emplace_back(shape[0], shape[1]);
  return flags.random > 0 ? random_cases(request, flags.random, flags.seed)
                          : every_combination(request);
}

void refuse_too_many(std::size_t cases) {
  if (cases > bench::max_cases) throw std::invalid_argument("there are over 100,000 cases");
}

std::vector<bench::Job> jobs_in_file(const std::string& path, const BenchFlags& flags,
                                     const DeviceInfo& device) {
  std::vector<bench::Job> all;
  read_shapes(path, [&](const std::string& operation, const CaseFlags& cases) {
    BenchFlags row;
    row.operation = operation;
    row.cases = cases;
    row.megabytes = flags.megabytes;
    std::ranges::move(jobs_for(row, device), std::back_inserter(all));
    refuse_too_many(all.size());
  });
  return all;
}

}  // namespace

bench::GemmRequest kinds_of_products(const CaseFlags& flags) {
  const std::vector<Type> types = parse_types(flags.type);
  return {.types = types,
          .bias = flags.bias,
          .activations = activations_in(flags.activation, types),
          .f32_result = asks_for_f32(flags.result, types)};
}

std::vector<bench::Job> jobs_for(const BenchFlags& flags, const DeviceInfo& device) {
  if (flags.shapes) return jobs_in_file(*flags.shapes, flags, device);
  const bool is_gpu = device.architecture > 0;
  const double usual_bytes = is_gpu ? 512e6 : std::min(512e6, 32e6 * device.processors);
  const double bytes = flags.megabytes ? *flags.megabytes * 1e6 : usual_bytes;
  // Many of OpenBLAS's calls take one global lock, so a loop over millions can take minutes.
  const auto affordable = [&](std::vector<bench::GemmCase> cases) {
    if (is_gpu || flags.megabytes || !flags.cases.batch.texts.empty()) return cases;
    for (bench::GemmCase& one : cases) one.batch = std::min<std::int64_t>(one.batch, 100'000);
    return cases;
  };

  std::vector<bench::Job> jobs;
  const auto add = [&jobs](const auto& cases) {
    for (const auto& one : cases) jobs.push_back(job_for(one));
  };
  if (flags.operation == "gemm") {
    add(affordable(gemm_cases(flags.cases, bytes)));
  } else if (flags.operation == "gemv") {
    add(gemv_cases(flags.cases, bytes));
  } else if (is_of_linalg(flags.operation)) {
    add(linalg_cases(flags.operation, flags.cases,
                     flags.megabytes ? bytes : bytes / (is_gpu ? 4 : 16)));
  } else if (const auto modular = bench::modular_operation_called(flags.operation)) {
    add(modular_cases(*modular, flags.cases, device, bytes));
  } else if (flags.operation == "permute") {
    add(permute_cases(flags.cases, bytes));
  } else if (flags.operation == "transpose") {
    add(transpose_cases(flags.cases, bytes, flags.megabytes.has_value()));
  } else {
    add(affordable(bench::headline_cases(bytes)));
    const auto elements = static_cast<std::int64_t>(bytes / 2 / sizeof(float));
    const std::int64_t odd_side = std::llround(std::sqrt(elements)) | 1;
    add(bench::every_gemv(
        {.shapes = {{odd_side, 1, odd_side}, {3, 1, elements / 2 + 1}}, .ops = {"T"}}));
    add(std::vector<bench::GemmCase>{{.m = elements / 3 + 1, .n = 3, .k = 3},
                                     {.m = 3, .n = 3, .k = elements / 3 + 1},
                                     {.m = odd_side, .n = 8, .k = odd_side}});
    add(std::vector<bench::TransposeCase>{{.rows = odd_side, .cols = odd_side},
                                          {.rows = 3, .cols = elements / 3 + 1}});
  }
  return jobs;
}

std::vector<bench::GemmCase> products_in_file(const std::string& path) {
  constexpr double unused_bytes = 0;  // every row has a batch
  std::vector<bench::GemmCase> all;
  read_shapes(path, [&all](const std::string& operation, const CaseFlags& flags) {
    if (operation != "gemm" && operation != "gemv") return;
    std::ranges::move((operation == "gemm" ? gemm_cases : gemv_cases)(flags, unused_bytes),
                      std::back_inserter(all));
    refuse_too_many(all.size());
    constexpr double most_bytes = 1e15;
    if (all.back().bytes_at_most() > most_bytes)
      throw std::invalid_argument("no GPU has the memory for it");
  });
  return all;
}

}  // namespace cliffless::cli
