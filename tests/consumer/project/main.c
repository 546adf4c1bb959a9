#include <cliffless/cliffless.h>
#include <cliffless/measure.h>
#include <stdio.h>

int main(void) {
  const float a[] = {1, 2, 3, 4};
  float c[4] = {0};
  const cliffless_view a_view = cliffless_strided(CLIFFLESS_F32, a, 2, 2, 2, 1);
  const cliffless_view b_view = cliffless_transposed(a_view);
  const cliffless_view c_view = cliffless_strided(CLIFFLESS_F32, c, 2, 2, 2, 1);

  const cliffless_context_options options = cliffless_context_defaults(CLIFFLESS_BACKEND_CPU);
  cliffless_context* cpu = NULL;
  cliffless_status status = cliffless_context_create(&options, &cpu);
  if (status == CLIFFLESS_OK) status = cliffless_gemm(cpu, &a_view, &b_view, &c_view, NULL);
  cliffless_context_destroy(cpu);
  if (status != CLIFFLESS_OK) {
    fprintf(stderr, "%s\n", cliffless_last_error());
    return 1;
  }
  printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
  return 0;
}
