#include "binding.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include "exports.hpp"
#include "loader.hpp"

namespace cliffless::dropin {
namespace {

bool find_helpers(Cusolver& solver, void* library) {
  return find(solver.get_stream, library, "cusolverDnGetStream");
}

/// Any release is found, since its calls must at least be passed on.
bool find_helpers(Magma& magma, void* library) {
  // Where its integers have 32 bits, it leaves the upper halves alone.
  using Version = std::array<std::array<std::int32_t, 2>, 3>;
  constexpr Version of_pytorch = {{{2, -1}, {6, -1}, {1, -1}}};
  alignas(std::int64_t) Version version = {{{-1, -1}, {-1, -1}, {-1, -1}}};
  void (*get_version)(void*, void*, void*) = nullptr;
  if (find(get_version, library, "magma_version"))
    get_version(version.data(), &version[1], &version[2]);
  magma.is_known = version == of_pytorch &&
                   find(magma.stream_of, library, "magma_queue_get_cuda_stream") &&
                   find(magma.handle_of, library, "magma_queue_get_cublas_handle");
  return true;
}

bool find_helpers(Cublas& cublas, void* library) {
  find(cublas.get_sm_count_target, library, "cublasGetSmCountTarget");
  return find(cublas.get_stream, library, "cublasGetStream_v2") &&
         find(cublas.get_pointer_mode, library, "cublasGetPointerMode_v2") &&
         find(cublas.get_math_mode, library, "cublasGetMathMode");
}

bool find_helpers(CublasLt& lt, void* library) {
  return find(lt.create_operation, library, "cublasLtMatmulDescCreate") &&
         find(lt.destroy_operation, library, "cublasLtMatmulDescDestroy") &&
         find(lt.get_of_operation, library, "cublasLtMatmulDescGetAttribute") &&
         find(lt.create_layout, library, "cublasLtMatrixLayoutCreate") &&
         find(lt.destroy_layout, library, "cublasLtMatrixLayoutDestroy") &&
         find(lt.get_of_layout, library, "cublasLtMatrixLayoutGetAttribute") &&
         find(lt.create_preference, library, "cublasLtMatmulPreferenceCreate") &&
         find(lt.destroy_preference, library, "cublasLtMatmulPreferenceDestroy") &&
         find(lt.set_preference, library, "cublasLtMatmulPreferenceSetAttribute") &&
         find(lt.choose_algorithm, library, "cublasLtMatmulAlgoGetHeuristic") &&
         find(lt.check_algorithm, library, "cublasLtMatmulAlgoCheck");
}

/// Through `scope`, which may be any object that depends on the library, or RTLD_NEXT.
template <class Library>
std::unique_ptr<Library> bind(void* scope) {
  auto library = std::make_unique<Library>();
  void* inside = nullptr;
  if (!find(inside, scope, Library::landmark) || !find_helpers(*library, scope)) return nullptr;
  // Never closed, since its addresses are kept.
  void* owner = object_at(inside).open().release();
  for (std::size_t entry = 0; entry < entry_names.size(); ++entry) {
    if (vendor_of(entry) == Library::vendor)
      find(library->entries[entry], owner, entry_names[entry]);
  }
  return library;
}

template <class Library>
std::unique_ptr<Library> bind_in_scope_of(const Object& caller) {
  const OpenLibrary scope = caller.open();
  auto library = scope ? bind<Library>(scope.get()) : nullptr;
  return library ? std::move(library) : bind<Library>(RTLD_NEXT);
}

/// For a caller that came through a function pointer, or that relies on another to load cuBLAS.
template <class Library>
std::unique_ptr<Library> bind_any() {
  for (const Object& object : loaded_objects()) {
    if (!object.defines(Library::landmark)) continue;
    if (auto library = bind_in_scope_of<Library>(object)) return library;
  }
  return nullptr;
}

/// Libraries that were preloaded after us get what we forward.
template <class Library>
void defer_to_later_interposers(Library& library) {
  void* next_of_its_kind = nullptr;
  find(next_of_its_kind, RTLD_NEXT, Library::landmark);
  const AddressRange no_interposer = object_at(next_of_its_kind).addresses;
  for (std::size_t entry = 0; entry < entry_names.size(); ++entry) {
    void* next = nullptr;
    if (find(next, RTLD_NEXT, entry_names[entry]) && !no_interposer.holds(next))
      library.entries[entry] = next;
  }
}

/// A list that only grows, so that reading it takes no lock.
template <class Library>
struct KnownCaller {
  AddressRange code;
  std::unique_ptr<Library> library;
  KnownCaller* next;
};

template <class Library>
std::atomic<KnownCaller<Library>*> known_callers;

template <class Library>
std::atomic<const Library*> first_looked_up;

template <class Library>
void* look_up_in(void* scope, std::size_t entry, const Object& caller) {
  const char* name = entry_names[entry];
  // Our own library's calls of cuBLASLt are none of the program's.
  const bool is_for_our_library = caller.defines("cliffless_version");
  void* found = real_dlsym()(scope, name);
  if (found == nullptr) return nullptr;
  const bool is_ours = own_object().addresses.holds(found);
  auto library = scope == RTLD_DEFAULT ? bind_in_scope_of<Library>(caller) : bind<Library>(scope);
  void* original = library ? library->entries[entry] : nullptr;
  // Our own function is no answer to a program that asks whether cuBLAS is loaded.
  if (is_ours && original == nullptr) return real_dlsym()(RTLD_NEXT, name);
  if (original == nullptr || (!is_ours && found != original)) return found;
  if (is_for_our_library) return original;

  const Library* first = nullptr;
  if (first_looked_up<Library>.compare_exchange_strong(first, library.get()))
    first = library.release();
  return first->entries[entry] == original ? stand_in_for_lookups(entry) : original;
}

}  // namespace

template <class Library>
const Library* library_for(const void* caller) {
  auto& callers = known_callers<Library>;
  for (const KnownCaller<Library>* known = callers; known != nullptr; known = known->next) {
    if (known->code.holds(caller)) return known->library.get();
  }
  const Object object = object_at(caller);
  auto library = bind_in_scope_of<Library>(object);
  if (!library) library = bind_any<Library>();
  if (!library) return nullptr;
  defer_to_later_interposers(*library);
  library->is_for_cublas = object.defines(Cublas::landmark);
  auto* known = new KnownCaller<Library>{object.addresses, std::move(library), callers};
  while (!callers.compare_exchange_weak(known->next, known)) continue;
  return known->library.get();
}

void* look_up(void* library, std::size_t entry, const void* caller) {
  constexpr std::array by_vendor = {look_up_in<Cublas>, look_up_in<CublasLt>, look_up_in<Cusolver>,
                                    look_up_in<Magma>};
  return by_vendor[static_cast<int>(vendor_of(entry))](library, entry, object_at(caller));
}

template <class Library>
const Library* looked_up_library() {
  return first_looked_up<Library>;
}

template const Cublas* library_for(const void*);
template const CublasLt* library_for(const void*);
template const Cusolver* library_for(const void*);
template const Magma* library_for(const void*);
template const Cusolver* looked_up_library();
template const Magma* looked_up_library();
template const Cublas* looked_up_library();
template const CublasLt* looked_up_library();

}  // namespace cliffless::dropin
