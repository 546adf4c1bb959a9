#include "binary/attributes.hpp"

namespace cliffless::binary {

std::vector<Attribute> attributes_in(Bytes section) {
  enum Format : std::uint8_t { no_value = 1, byte_value, short_value, sized };
  std::vector<Attribute> attributes;
  for (std::uint64_t offset = 0; offset < section.size();) {
    const Bytes header = section.part(offset, 4, "an attribute");
    const auto format = header.read<std::uint8_t>(0);
    if (format < no_value || format > sized) {
      reject("damaged: an attribute has the unknown format {}", format);
    }
    const auto value = header.read<std::uint16_t>(2);
    const Bytes payload = section.part(offset + 4, format == sized ? value : 0, "the attribute");
    attributes.push_back({Attribute::Id{header.read<std::uint8_t>(1)}, value, payload});
    offset += header.size() + payload.size();
  }
  return attributes;
}

}  // namespace cliffless::binary
