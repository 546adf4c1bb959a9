// JSON with a line for each item of a list, so that files can be read, searched and compared.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cliffless::report {

using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Leaves the object open for more members.
inline std::string open_document(const std::string& version, const std::string& command) {
  return "{\"schema\": 1,\n \"version\": " + dump(version) + ",\n \"command\": " + dump(command);
}

/// Returns the text, for the member's value.
inline std::string& open_member(std::string& text, const std::string& name) {
  return text += ",\n \"" + name + "\": ";
}

template <class Items, class ToJson>
void append_lines(std::string& text, const Items& items, const ToJson& to_json) {
  text += '[';
  const char* separator = "\n  ";
  for (const auto& item : items) {
    text.append(separator).append(dump(to_json(item)));
    separator = ",\n  ";
  }
  text += ']';
}

}  // namespace cliffless::report
