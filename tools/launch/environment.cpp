#include "launch/environment.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "cliffless/cliffless.h"

namespace cliffless::launch {
namespace {

enum class Place { first, last };

void add_to_list(const char* variable, const std::string& item, Place place) {
  const char* given = std::getenv(variable);
  std::string list = item;
  if (given != nullptr && *given != '\0')
    list = place == Place::first ? item + ':' + given : given + (':' + item);
  setenv(variable, list.c_str(), 1);
}

}  // namespace

std::filesystem::path beside_library(const char* file) {
  Dl_info library{};
  if (dladdr(cliffless_version(), &library) == 0)
    throw std::runtime_error("cannot tell where libcliffless was loaded from");
  return std::filesystem::canonical(library.dli_fname).replace_filename(file);
}

void preload(const std::filesystem::path& library) {
  const std::string path = library;
  if (!exists(library)) throw std::runtime_error(path + " is missing");
  if (path.find_first_of(":;") != std::string::npos)
    throw std::runtime_error("cannot preload from a path with : or ; in it: " + path);
  // LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space) add_to_list("LD_LIBRARY_PATH", library.parent_path(), Place::last);
  add_to_list("LD_PRELOAD", has_space ? library.filename() : library, Place::last);
  // Or a program built with AddressSanitizer would refuse to start.
  add_to_list("ASAN_OPTIONS", "verify_asan_link_order=0", Place::first);
}

}  // namespace cliffless::launch
