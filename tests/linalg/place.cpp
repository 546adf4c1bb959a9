#include "linalg/place.hpp"

#include <map>
#include <span>

#include "support/buffer.hpp"

namespace cliffless::test {

void run(const linalg::Call& call, const linalg::Options& options) {
  struct Copy {
    std::span<std::byte> host;
    Buffer buffer;
  };
  std::map<const void*, Copy> copies;
  const auto moved = [&]<class T>(const View<T>& view) {
    cliffless_view raw = view.raw();
    if (raw.rows * raw.cols == 0) return view;
    const std::span host(static_cast<std::byte*>(const_cast<void*>(raw.data)),
                         raw.rows * raw.cols * size_of(view.type()));
    raw.data = copies.try_emplace(raw.data, Copy{host, {place().memory, host}})
                   .first->second.buffer.data();
    return View<T>(raw);
  };
  const auto moved_if_given = [&](const auto& view) {
    return view ? std::optional(moved(*view)) : std::nullopt;
  };
  linalg::Options there = options;
  there.info = moved_if_given(options.info);
  place().run({call.operation, moved(call.a), moved_if_given(call.b), moved_if_given(call.pivots),
               moved_if_given(call.result), moved_if_given(call.reals)},
              there);
  for (const auto& [address, copy] : copies) copy.buffer.read(copy.host);
}

}  // namespace cliffless::test
