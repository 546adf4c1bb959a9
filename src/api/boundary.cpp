#include "api/boundary.hpp"

#include <array>
#include <cstdio>
#include <exception>
#include <new>

namespace cliffless::api {
namespace {

// A fixed buffer, so that reporting a lack of memory needs none.
thread_local std::array<char, 1024> last_error{};

cliffless_status remember(Status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return static_cast<cliffless_status>(status);
}

}  // namespace

cliffless_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return remember(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return remember(Status::out_of_memory, "out of host memory");
  } catch (const std::exception& error) {
    return remember(Status::internal_error, error.what());
  } catch (...) {
    return remember(Status::internal_error, "an unknown exception was thrown");
  }
}

}  // namespace cliffless::api

const char* cliffless_last_error() { return cliffless::api::last_error.data(); }

const char* cliffless_version() { return CLIFFLESS_VERSION; }
