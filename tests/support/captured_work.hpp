#pragma once

#include <functional>
#include <memory>

#include "cliffless/context.hpp"
#include "support/cuda.hpp"

namespace cliffless::test {

/// Work captured in a graph, in the strictest mode, along with the whole life of its context.
class CapturedWork {
 public:
  explicit CapturedWork(const std::function<void(const Context&)>& work) {
    must(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeGlobal));
    cudaGraph_t graph = nullptr;
    try {
      work(Context::cuda(stream_.get()));
    } catch (...) {
      cudaStreamEndCapture(stream_.get(), &graph);  // or every later test would fail too
      throw;
    }
    must(cudaStreamEndCapture(stream_.get(), &graph));
    cudaGraphExec_t executable = nullptr;
    must(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    executable_.reset(executable, cudaGraphExecDestroy);
    must(cudaGraphDestroy(graph));
  }

  void launch() const { must(cudaGraphLaunch(executable_.get(), stream_.get())); }

 private:
  OwnedStream stream_ = make_stream();
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace cliffless::test
