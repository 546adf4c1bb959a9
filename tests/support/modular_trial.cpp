#include "support/modular_trial.hpp"

#include <algorithm>
#include <bitset>
#include <string>

#include "support/errors.hpp"

namespace cliffless::test {
namespace {

constexpr std::int64_t guard_limbs = 64;

/// The status word between two guards.
using StatusWords = std::array<std::int64_t, 3>;
constexpr std::int64_t unset = 0x5a5a5a5a5a5a5a5a;

/// Writes number(index) for each index below `period`, and then repeats them.
template <class NumberAt>
void put_all(std::uint32_t* first, const cliffless_integers& view, std::int64_t period,
             const NumberAt& number) {
  for (std::int64_t index = 0; index < (view.stride == 0 ? 1 : view.count); ++index) {
    std::uint32_t* limbs = first + index * view.stride;
    if (index < period) {
      put(number(index), limbs, view.limbs);
    } else {
      std::copy_n(limbs - period * view.stride, view.limbs, limbs);
    }
  }
}

std::string text_of(const Number& number) { return "0x" + number.get_str(16); }

std::string text_of(const std::uint32_t* limbs, std::int64_t count) {
  Number number;
  mpz_import(number.get_mpz_t(), count, -1, sizeof *limbs, 0, 0, limbs);
  return text_of(number);
}

template <class Words>
Words read_as(const Buffer& buffer, Words words) {
  buffer.read(std::as_writable_bytes(std::span(words)));
  return words;
}

}  // namespace

ModularTrial::ModularTrial(Device device, const ModularCase& x, OnHost on_host)
    : x_(x), status_(device, sizeof(StatusWords)) {
  for (const Argument argument : {a_argument, b_argument, modulus_argument, result_argument}) {
    const Device place = (on_host >> argument & 1) != 0 ? Device::cpu : device;
    const bool is_an_input = argument == result_argument && x.in_place;
    numbers_[argument] = is_an_input ? numbers_[*x.in_place] : lay_out(place, argument);
  }
  restore();
}

ModularTrial::Numbers ModularTrial::lay_out(Device device, Argument argument) const {
  const NumberLayout& layout = x_.layouts[argument];
  Numbers made;
  made.is_on_host = device == Device::cpu;
  cliffless_integers& view = made.view;
  view.count = layout.sharing == Sharing::by_count ? 1 : x_.items();
  view.limbs = x_.limbs(argument);
  view.stride = layout.sharing == Sharing::by_stride ? 0 : view.limbs + layout.gap;
  if (view.limbs == 0) return made;

  const std::int64_t band =
      argument == result_argument || x_.in_place == argument ? guard_limbs : 0;
  made.start = band + layout.offset;
  made.image.resize(made.start + std::max<std::int64_t>(view.count - 1, 0) * view.stride +
                    view.limbs + band);
  for (std::size_t at = 0; at < made.image.size(); ++at) made.image[at] = random_bits(argument, at);
  if (argument != result_argument) {
    put_all(&made.image[made.start], view, std::ssize(x_.pool),
            [&](std::int64_t index) { return x_.input(argument, index); });
  }
  made.buffer = Buffer(device, std::as_bytes(std::span(made.image)));
  view.data = made.buffer.data<std::uint32_t>() + made.start;
  return made;
}

template <class Powmod, class Mulmod, class Invmod, class IsPrime>
auto ModularTrial::call(const Context& context, Powmod power, Mulmod multiply, Mulmod add,
                        Invmod invert, IsPrime is_prime) const {
  const Integers<void> a(view(a_argument)), b(view(b_argument));
  const Integers<void> modulus(view(modulus_argument)), result(view(result_argument));
  std::int64_t* status = x_.has_status ? status_.data<std::int64_t>() + 1 : nullptr;
  switch (x_.operation) {
    case Operation::mulmod: return multiply(context, a, b, modulus, result, {status});
    case Operation::addmod: return add(context, a, b, modulus, result, {status});
    case Operation::invmod: return invert(context, a, modulus, result, {status});
    case Operation::is_probable_prime: return is_prime(context, modulus, result);
    default:
      return power(context, a, b, modulus, result,
                   {status, x_.operation == Operation::secret_powmod,
                    x_.operation == Operation::signed_powmod});
  }
}

void ModularTrial::run(const Context& context) const {
  call(context, powmod, mulmod, addmod, invmod, is_probable_prime);
}

Plan ModularTrial::plan(const Context& context) const {
  return call(context, plan_powmod, plan_mulmod, plan_addmod, plan_invmod, plan_is_probable_prime);
}

void ModularTrial::restore() {
  Numbers& result = numbers_[result_argument];
  result.buffer.write(std::as_bytes(std::span(result.image)));
  constexpr StatusWords words = {unset, unset, unset};
  status_.write(std::as_bytes(std::span(words)));
}

std::int64_t ModularTrial::first_failure(bool counts_inverses) const {
  if (x_.operation == Operation::is_probable_prime) return -1;
  for (std::int64_t index = 0; index < std::min(x_.items(), std::ssize(x_.pool)); ++index) {
    if (x_.input(modulus_argument, index) == 0 || (counts_inverses && x_.lacks_inverse(index)))
      return index;
  }
  return -1;
}

testing::AssertionResult ModularTrial::holds(const std::vector<std::uint32_t>& result,
                                             std::int64_t status) const {
  // The result first: reading device memory waits, which would hide a call that returned early.
  const Numbers& out = numbers_[result_argument];
  if (const auto found = read_as(out.buffer, out.image); found != result) {
    const std::int64_t at = std::ranges::mismatch(found, result).in1 - found.begin() - out.start;
    const std::int64_t index = at / out.view.stride;
    if (at < 0 || index >= x_.items() || at % out.view.stride >= out.view.limbs)
      return testing::AssertionFailure() << "limb " << at << ", outside the result, was written";
    const std::int64_t first = out.start + index * out.view.stride;
    return testing::AssertionFailure()
           << "item " << index << " is wrong\n  a: " << text_of(x_.input(a_argument, index))
           << "\n  b: " << text_of(x_.input(b_argument, index))
           << "\n  modulus: " << text_of(x_.input(modulus_argument, index))
           << "\n  expected: " << text_of(&result[first], out.view.limbs)
           << "\n  found: " << text_of(&found[first], out.view.limbs);
  }
  for (const Argument input : all_inputs) {
    const Numbers& in = numbers_[input];
    if (x_.in_place != input && read_as(in.buffer, in.image) != in.image)
      return testing::AssertionFailure() << "input " << int{input} << " was written";
  }
  const StatusWords words = read_as(status_, StatusWords{});
  if (words == StatusWords{unset, status, unset}) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the status and its guards are " << testing::PrintToString(words)
         << ", but it should be " << status;
}

testing::AssertionResult ModularTrial::is_right(std::span<const Number> expected) const {
  const Numbers& out = numbers_[result_argument];
  std::vector<std::uint32_t> image = out.image;
  put_all(&image[out.start], out.view, std::ssize(expected),
          [&](std::int64_t index) { return expected[index]; });
  return holds(image, x_.has_status ? first_failure(true) : unset);
}

testing::AssertionResult ModularTrial::is_untouched() const {
  return holds(numbers_[result_argument].image, unset);
}

testing::AssertionResult ModularTrial::passes(const Context& context,
                                              std::span<const Number> expected) const {
  const std::int64_t zero = first_failure(false), failure = first_failure(true);
  if (zero < 0 || !numbers_[modulus_argument].is_on_host) {
    const bool inverts =
        x_.operation == Operation::invmod || x_.operation == Operation::signed_powmod;
    const bool waits = std::ranges::any_of(numbers_, [&](const Numbers& operand) {
      const bool is_unused = x_.operation == Operation::invmod && &operand == &numbers_[b_argument];
      return operand.is_on_host && operand.view.limbs > 0 && !is_unused;
    });
    if (failure < 0 || x_.has_status || !inverts || !waits) {
      run(context);
      return is_right(expected);
    }
    const auto refusal = is_refused("at index " + std::to_string(failure) + " has no inverse",
                                    [&] { run(context); });
    return refusal ? is_right(expected) : refusal;
  }
  const auto refusal = is_refused("the modulus at index " + std::to_string(zero) + " is zero",
                                  [&] { run(context); });
  return refusal ? is_untouched() : refusal;
}

testing::AssertionResult conforms(Device device, const ModularCase& x) {
  const Context context = context_for(device);
  const std::vector<Number> expected = expected_results(x);
  std::vector<OnHost> placements = {0};
  if (device == Device::cuda) {
    const std::uint64_t bits = random_bits(x.items(), x.pool.at(0)[a_argument].get_ui());
    placements.insert(placements.end(), {all_on_host, 1 + static_cast<OnHost>(bits % 14)});
  }
  for (const OnHost on_host : placements) {
    const ModularTrial trial(device, x, on_host);
    testing::AssertionResult result = trial.passes(context, expected);
    if (result) continue;
    if (device == Device::cuda)
      result << "\non the host (result, modulus, b, a): " << std::bitset<4>(on_host);
    const Plan plan = trial.plan(context);
    return result << '\n' << x.describe() << '\n' << plan.kernel << ": " << plan.reason;
  }
  return testing::AssertionSuccess();
}

}  // namespace cliffless::test
