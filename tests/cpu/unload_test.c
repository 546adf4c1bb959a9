/* A program loads the library, computes on threads, and unloads it while they still spin. */
#include <cliffless/cliffless.h>
#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>

#define FIND(library, function) (__extension__(__typeof__(&(function))) dlsym(library, #function))

enum { count = 100000 };
static float a[count * 9], c[count * 9];

static int multiply(void* library) {
  cliffless_context_options options = cliffless_context_defaults(CLIFFLESS_BACKEND_CPU);
  options.threads = 4;
  cliffless_context* context = NULL;
  if (FIND(library, cliffless_context_create)(&options, &context) != CLIFFLESS_OK) return 0;
  const cliffless_view in =
      cliffless_batched(cliffless_strided(CLIFFLESS_F32, a, 3, 3, 1, 3), count, 9);
  cliffless_view out = in;
  out.data = c;
  const cliffless_status status = FIND(library, cliffless_gemm)(context, &in, &in, &out, NULL);
  FIND(library, cliffless_context_destroy)(context);
  return status == CLIFFLESS_OK;
}

int main(void) {
  for (int round = 1; round <= 3; ++round) {
    a[0] = (float)round;
    void* library = dlopen(LIBRARY, RTLD_NOW);
    if (library == NULL || !multiply(library) || c[0] != a[0] * a[0]) {
      printf("round %d failed\n", round);
      return 1;
    }
    dlclose(library);
    poll(NULL, 0, 50); /* milliseconds in which a thread could crash */
  }
  return 0;
}
