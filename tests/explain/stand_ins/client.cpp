// explain_client ENDING starts the collector as the driver would, runs a kernel, and ends so.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

extern "C" void use_the_gpu();

namespace {

void (*replaced_handler)(int) = SIG_DFL;

void chain(int signal) {
  if (replaced_handler != SIG_DFL) replaced_handler(signal);
}

}  // namespace

int main(int argc, char** argv) {
  void* collector = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(collector, "InitializeInjection"))();
  use_the_gpu();

  const std::string_view ending = argc > 1 ? argv[1] : "";
  if (ending == "abort") std::abort();
  if (ending == "handled-signal") {
    replaced_handler = std::signal(SIGTERM, chain);
    std::raise(SIGTERM);
  }
  if (ending == "handled-fault") {
    replaced_handler = std::signal(SIGSEGV, chain);
    std::raise(SIGSEGV);
  }
  if (ending == "reused-descriptors") {
    const int own = open("own-file", O_WRONLY | O_CREAT, 0600);
    for (int descriptor = STDERR_FILENO + 1; descriptor < 64; ++descriptor) dup2(own, descriptor);
  }
}
