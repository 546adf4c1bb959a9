#pragma once

#include <functional>

#include "cliffless/context.hpp"
#include "support/cuda.hpp"

namespace cliffless::test {

/// Work captured in a graph, in the strictest mode, along with the whole life of its context.
class CapturedWork {
 public:
  explicit CapturedWork(const std::function<void(const Context&)>& work)
      : executable_(instantiate(
            capture(stream_.get(), [&] { work(Context::cuda(stream_.get())); }).get())) {}

  void launch() const { must(cudaGraphLaunch(executable_.get(), stream_.get())); }

 private:
  OwnedStream stream_ = make_stream();
  ExecutableGraph executable_;
};

}  // namespace cliffless::test
