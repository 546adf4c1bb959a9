#include "binding.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include "exports.hpp"
#include "loader.hpp"

namespace cliffless::dropin {
namespace {

constexpr const char* landmark = "cublasGetStream_v2";  // which every cuBLAS has, and we do not

/// Through `library`, which may be any object that depends on cuBLAS, or RTLD_NEXT.
std::unique_ptr<Cublas> bind(void* library) {
  auto cublas = std::make_unique<Cublas>();
  if (!find(cublas->get_stream, library, landmark) ||
      !find(cublas->get_pointer_mode, library, "cublasGetPointerMode_v2") ||
      !find(cublas->get_math_mode, library, "cublasGetMathMode"))
    return nullptr;
  find(cublas->get_sm_count_target, library, "cublasGetSmCountTarget");
  // Never closed, since its addresses are kept.
  void* owner = object_at(reinterpret_cast<void*>(cublas->get_stream)).open().release();
  for (std::size_t entry = 0; entry < entry_names.size(); ++entry)
    find(cublas->entries[entry], owner, entry_names[entry]);
  return cublas;
}

std::unique_ptr<Cublas> bind_in_scope_of(const Object& caller) {
  const OpenLibrary library = caller.open();
  auto cublas = library ? bind(library.get()) : nullptr;
  return cublas ? std::move(cublas) : bind(RTLD_NEXT);
}

/// For a caller that came through a function pointer, or that relies on another to load cuBLAS.
std::unique_ptr<Cublas> bind_any() {
  for (const Object& object : loaded_objects()) {
    if (object.path.find("libcublas") == std::string::npos) continue;
    if (auto cublas = bind_in_scope_of(object)) return cublas;
  }
  return nullptr;
}

/// Libraries that were preloaded after us get what we forward.
void defer_to_later_interposers(Cublas& cublas) {
  void* next_cublas = nullptr;
  find(next_cublas, RTLD_NEXT, landmark);
  const AddressRange no_interposer = object_at(next_cublas).addresses;
  for (std::size_t entry = 0; entry < entry_names.size(); ++entry) {
    void* next = nullptr;
    if (find(next, RTLD_NEXT, entry_names[entry]) && !no_interposer.holds(next))
      cublas.entries[entry] = next;
  }
}

/// A list that only grows, so that reading it takes no lock.
struct KnownCaller {
  AddressRange code;
  std::unique_ptr<Cublas> cublas;
  KnownCaller* next;
};

std::atomic<KnownCaller*> known_callers;
std::atomic<const Cublas*> first_looked_up;

}  // namespace

const Cublas* cublas_for(const void* caller) {
  for (const KnownCaller* known = known_callers; known != nullptr; known = known->next) {
    if (known->code.holds(caller)) return known->cublas.get();
  }
  const Object object = object_at(caller);
  auto cublas = bind_in_scope_of(object);
  if (!cublas) cublas = bind_any();
  if (!cublas) return nullptr;
  defer_to_later_interposers(*cublas);
  auto* known = new KnownCaller{object.addresses, std::move(cublas), known_callers};
  while (!known_callers.compare_exchange_weak(known->next, known)) continue;
  return known->cublas.get();
}

void* look_up(void* library, std::size_t entry, const void* caller) {
  const char* name = entry_names[entry];
  void* found = real_dlsym()(library, name);
  if (found == nullptr) return nullptr;
  const bool is_ours = own_object().addresses.holds(found);
  auto cublas = library == RTLD_DEFAULT ? bind_in_scope_of(object_at(caller)) : bind(library);
  void* original = cublas ? cublas->entries[entry] : nullptr;
  // Our own function is no answer to a program that asks whether cuBLAS is loaded.
  if (is_ours && original == nullptr) return real_dlsym()(RTLD_NEXT, name);
  if (original == nullptr || (!is_ours && found != original)) return found;

  const Cublas* first = nullptr;
  if (first_looked_up.compare_exchange_strong(first, cublas.get())) first = cublas.release();
  return first->entries[entry] == original ? stand_in_for_lookups(entry) : original;
}

const Cublas* looked_up_cublas() { return first_looked_up; }

}  // namespace cliffless::dropin
