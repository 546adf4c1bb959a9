// Loads the plugins that are named, each on its own, and then calls them.
#include <dlfcn.h>

#include "client.hpp"

int main(int argc, char** argv) {
  std::vector<void*> plugins;
  for (int i = 1; i < argc; ++i) plugins.push_back(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL));
  for (void* plugin : plugins) {
    must(plugin != nullptr);
    reinterpret_cast<void (*)()>(dlsym(plugin, "multiply"))();
  }
}
