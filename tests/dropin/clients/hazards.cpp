// What programs do around their products, and cuBLAS puts up with: hazards NAME
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include "products.hpp"
#include "support/cuda_contexts.hpp"

namespace cliffless::test {
namespace {

constexpr std::array all_kinds = {tiny, long_sum, odd_halves};
constexpr std::int64_t most_kept_bytes = 64 << 20;

/// In some of these cuBLAS itself needs a help that the drop-in does not get.
const bool is_plain = std::getenv("LD_PRELOAD") == nullptr;

void run_all(const Handle& handle) {
  for (const Kind kind : all_kinds) {
    const Product product(kind);
    product.run(handle);
    product.take_result();
  }
}

/// What graphs owned goes back a moment after they do.
void expect_memory_back(std::int64_t free_before) {
  for (int tries = 0; tries < 1000 && free_before - free_bytes() > most_kept_bytes; ++tries)
    usleep(10'000);
  std::printf("%.0f MiB stay taken\n", static_cast<double>(free_before - free_bytes()) / (1 << 20));
  expect(free_before - free_bytes() <= most_kept_bytes);
}

/// A handle with a workspace, with which cuBLAS puts no allocation in a graph.
struct Capturer {
  explicit Capturer(std::size_t bytes) : workspace(allocate(bytes)) {
    expect(cublasSetWorkspace(handle.get(), workspace.get(), bytes) == CUBLAS_STATUS_SUCCESS);
  }

  [[nodiscard]] OwnedGraph graph_of(const Product& product) const {
    return capture(stream.get(), [&] { product.run(handle); });
  }

  OwnedStream stream = make_stream();
  DeviceMemory workspace;
  Handle handle = make_handle(stream.get());
};

void resets() {
  const std::int64_t before = free_bytes();
  for (int round = 0; round < 3; ++round) {
    {
      Capturer capturer(1 << 20);
      run_all(capturer.handle);
      // The program leaves these to the reset.
      [[maybe_unused]] const void* graph = capturer.graph_of(Product(odd_halves)).release();
      [[maybe_unused]] const void* handle = round == 1 ? capturer.handle.release() : nullptr;
    }
    must(cudaDeviceReset());
  }
  Product(tiny).run(make_handle());
  expect_memory_back(before);
}

void contexts() {
  CUcontext first = create_cuda_context();
  Handle in_first = make_handle();
  run_all(in_first);
  CUcontext second = create_cuda_context();
  run_all(make_handle());
  make_current(first);
  run_all(in_first);
  in_first.reset();
  destroy(first);
  destroy(second);
  create_cuda_context();
  run_all(make_handle());
}

void green_context() {
  enter_green_context();
  run_all(make_handle());
}

void capture_elsewhere() {
  if (is_plain) return;  // with so small a workspace, cuBLAS itself ends the capture
  for (const Kind kind : all_kinds) {
    const Product product(kind);
    std::vector<Capturer> users;
    while (users.size() < 6) users.emplace_back(256);
    beside_a_capture([&] {
      for (const Capturer& user : users) product.run(user.handle);
    });
    product.take_result();
  }
}

/// They give the bits of an eager call, also as clones, nested, and after their handle is gone.
void graphs() {
  const std::int64_t before = free_bytes();
  for (const std::size_t workspace_bytes : {256, 32 << 20}) {
    for (const Kind kind : all_kinds) {
      const Product product(kind);
      Capturer capturer(workspace_bytes);
      OwnedGraph graph = capturer.graph_of(product);
      product.run(capturer.handle);
      const auto eager = product.take_result();

      cudaGraph_t made = nullptr;
      must(cudaGraphClone(&made, graph.get()));
      OwnedGraph clone(made, cudaGraphDestroy);
      must(cudaGraphCreate(&made, 0));
      OwnedGraph parent(made, cudaGraphDestroy);
      cudaGraphNode_t child = nullptr;
      must(cudaGraphAddChildGraphNode(&child, parent.get(), nullptr, 0, graph.get()));
      std::array executables = {instantiate(graph.get()), instantiate(graph.get()),
                                instantiate(clone.get()), instantiate(parent.get())};
      for (OwnedGraph* source : {&graph, &clone, &parent}) source->reset();
      capturer.handle.reset();
      for (ExecutableGraph& executable : executables) {
        usleep(10'000);  // time for memory to be freed too early
        must(cudaGraphLaunch(executable.get(), capturer.stream.get()));
        executable.reset();
        expect(product.take_result() == eager);
      }
    }
  }
  expect_memory_back(before);
}

void many_graphs() {
  const Product product(odd_halves);
  const Capturer capturer(32 << 20);
  const std::int64_t before = free_bytes();
  std::vector<ExecutableGraph> executables;
  while (executables.size() < 100)
    executables.push_back(instantiate(capturer.graph_of(product).get()));
  expect(free_bytes() > before / 10 * 9);
  must(cudaGraphLaunch(executables.back().get(), capturer.stream.get()));
  const auto replayed = product.take_result();
  product.run(capturer.handle);
  expect(product.take_result() == replayed);
}

void full_at_first() {
  const Product product(tiny);
  const Handle handle = make_handle();
  auto hoard = fill_card(2 << 20);
  product.run(handle);
  product.take_result();
  hoard.clear();
  product.run(handle);
  product.take_result();
}

void full_later() {
  const Product product(odd_halves);
  const Handle handle = make_handle();
  product.run(handle);
  product.take_result();
  auto hoard = fill_card(8 << 20);
  product.run(handle);
  product.take_result();
  hoard.clear();
  product.run(handle);
  product.take_result();
}

void hoarding() {
  const Product large({CUDA_R_16BF, 8193, 8193, 4097});
  const Product slim(long_sum);
  std::vector<OwnedStream> streams;
  while (streams.size() < 16) streams.push_back(make_stream());
  const std::int64_t before = free_bytes();
  std::vector<Handle> handles;
  for (const OwnedStream& stream : streams) {
    large.run(handles.emplace_back(make_handle(stream.get())));
    slim.run(handles.back());
  }
  handles.clear();
  expect(before - free_bytes() <= most_kept_bytes);

  // One handle that goes from stream to stream keeps enough for one call.
  const Handle handle = make_handle();
  for (const OwnedStream& stream : streams) {
    cublasSetStream(handle.get(), stream.get());
    large.run(handle);
  }
  expect(before - free_bytes() <= 512 << 20);
}

template <class Work>
void on_threads(int count, const Work& work) {
  std::vector<std::future<void>> running;
  running.reserve(count);
  for (int i = 0; i < count; ++i) running.push_back(std::async(std::launch::async, work, i));
  for (std::future<void>& thread : running) thread.get();
}

/// Threads share a handle, its stream and its workspace.
void shared_handle() {
  const Capturer shared(32 << 20);
  const std::array products = {Product(long_sum, 1), Product(long_sum, 4), Product(long_sum, 16)};
  std::mutex turn;
  for (int round = 0; round < 20; ++round) {
    on_threads(products.size(), [&](int thread) {
      for (int call = 0; call < 50; ++call) {
        const auto lock = is_plain ? std::unique_lock(turn) : std::unique_lock<std::mutex>();
        products[thread].run(shared.handle);
      }
    });
    for (const Product& product : products) product.take_result();
  }
}

/// A thread's first call gives the same bits as any other, and handles come and go meanwhile.
void threads() {
  const Product product(long_sum);
  const Handle handle = make_handle();
  product.run(handle);
  const auto expected = product.take_result();
  on_threads(1, [&](int) {
    if (is_plain) must(cudaSetDevice(0));
    product.run(handle);
  });
  expect(product.take_result() == expected);
  on_threads(8, [&](int) {
    for (int round = 0; round < 20; ++round) product.run(make_handle(cudaStreamPerThread));
  });
  expect(product.take_result() == expected);
}

/// They give the bits of an eager call, with a workspace or without, after their handle is gone.
void lt_graphs() {
  for (const std::size_t bytes : {0, 32 << 20}) {
    for (const Kind kind : {narrow, long_sum}) {
      const Product product(kind, 4);
      const OwnedStream stream = make_stream();
      const DeviceMemory workspace = allocate(bytes);
      LtHandle handle = make_lt_handle();
      const auto run = [&] { product.run(handle, stream.get(), workspace.get(), bytes); };
      run();
      const auto eager = product.take_result();
      const ExecutableGraph executable = instantiate(capture(stream.get(), run).get());
      if (!is_plain) handle.reset();
      must(cudaGraphLaunch(executable.get(), stream.get()));
      expect(product.take_result() == eager);
    }
  }
}

/// Threads share a handle, and each has a stream. Every other one has a workspace.
void lt_threads() {
  const LtHandle handle = make_lt_handle();
  on_threads(4, [&](int thread) {
    const Product product(long_sum, static_cast<float>(1 << 2 * thread));
    const OwnedStream stream = make_stream();
    const std::size_t bytes = thread % 2 == 0 ? 32 << 20 : 0;
    const DeviceMemory workspace = allocate(bytes);
    for (int round = 0; round < 10; ++round) {
      for (int call = 0; call < 5; ++call)
        product.run(handle, stream.get(), workspace.get(), bytes);
      product.take_result();
    }
  });
}

void fork_and_exit() {
  static const Product* product = nullptr;
  static const Capturer* capturer = nullptr;
  product = new Product(long_sum);
  capturer = new Capturer(256);
  if (is_plain) product->run(capturer->handle);
  std::atexit([] { product->run(capturer->handle); });  // after our runtime has ended
  product->run(capturer->handle);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(product->try_on(capturer->handle.get()) == CUBLAS_STATUS_SUCCESS ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  expect(status == 0);
  product->take_result();
  for (int i = 0; i < 20; ++i) instantiate(capturer->graph_of(*product).get());
}

}  // namespace
}  // namespace cliffless::test

int main(int argc, char** argv) try {
  using namespace cliffless::test;
  const std::map<std::string_view, void (*)()> hazards = {{"resets", resets},
                                                          {"contexts", contexts},
                                                          {"green_context", green_context},
                                                          {"capture_elsewhere", capture_elsewhere},
                                                          {"graphs", graphs},
                                                          {"many_graphs", many_graphs},
                                                          {"full_at_first", full_at_first},
                                                          {"full_later", full_later},
                                                          {"hoarding", hoarding},
                                                          {"shared_handle", shared_handle},
                                                          {"threads", threads},
                                                          {"lt_graphs", lt_graphs},
                                                          {"lt_threads", lt_threads},
                                                          {"fork_and_exit", fork_and_exit}};
  expect(argc == 2);
  hazards.at(argv[1])();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
