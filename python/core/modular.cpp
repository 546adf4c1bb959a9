#include "modular.hpp"

#include "cliffless/powmod.hpp"
#include "gil.hpp"

namespace cliffless::python {
namespace {

Integers<void> integers_in(const Rows& rows) {
  const auto& [array, first, count] = rows;
  const std::int64_t halves = array->element_bytes() / 4;
  const std::int64_t stride = array->axes()[0].count == 1 ? 0 : array->axes()[0].stride;
  const std::int64_t limbs = array->axes()[1].count * halves;
  return Integers<void>(
      {array->data() + first * stride * array->element_bytes(), count, limbs, stride * halves});
}

}  // namespace

std::int64_t run_modular(const std::string& operation, const std::vector<Rows>& operands,
                         const Array* offsets, bool is_secret, bool is_signed, bool has_status,
                         int device, std::uintptr_t stream) {
  std::vector<Integers<void>> x;
  x.reserve(operands.size());
  for (const Rows& rows : operands) x.push_back(integers_in(rows));
  const Integers<void>&modulus = x.at(x.size() - 2), &result = x.back();
  std::int64_t found = -1;
  std::int64_t* status = has_status ? &found : nullptr;

  const WithoutGil released;
  const Context context = context_of(device, stream);
  if (operation == "powmod") {
    powmod(context, x[0], x[1], modulus, result, {status, is_secret, is_signed});
  } else if (operation == "mulmod" || operation == "addmod") {
    (operation == "mulmod" ? mulmod : addmod)(context, x[0], x[1], modulus, result, {status});
  } else if (operation == "invmod") {
    invmod(context, x[0], modulus, result, {status});
  } else if (operation == "prodmod") {
    ProdmodOptions options{.status = status, .signed_exponent = is_signed};
    if (x.size() == 4) options.exponents = x[1];
    if (offsets != nullptr)
      options.offsets = reinterpret_cast<const std::int64_t*>(offsets->data());
    prodmod(context, x[0], modulus, result, options);
  } else {
    is_probable_prime(context, modulus, result);
  }
  return found;
}

}  // namespace cliffless::python
