// OpenMP 5.2 19.5.2.26: a target callback's codeptr_ra relates the region to its source, and target-enter-data events
// come from `target enter data` and `target data` constructs. Each construct has an address of its own.
#include <cstdio>
#include <omp-tools.h>
static const void *sites[8];
static const void *data_sites[8];
static int regions, enters, data;
static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int, ompt_data_t *, ompt_id_t,
                      const void *ra) {
  if (endpoint != ompt_scope_begin)
    return;
  if (kind == ompt_target)
    sites[regions++ % 8] = ra;
  else
    data_sites[data++ % 8] = ra;
  enters += kind == ompt_target_enter_data;
}
static int start(ompt_function_lookup_t lookup, int, ompt_data_t *) {
  ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_target, (ompt_callback_t)on_target);
  return 1;
}
extern "C" ompt_start_tool_result_t *ompt_start_tool(unsigned, const char *) {
  static ompt_start_tool_result_t result = {start, [](ompt_data_t *) {}, {0}};
  return &result;
}
int main() {
  long a = 0, b = 0;
#pragma omp target teams distribute parallel for reduction(+ : a)
  for (int i = 0; i < 100; i++)
    a += i;
#pragma omp target teams distribute parallel for reduction(+ : b)
  for (int i = 0; i < 100; i++)
    b += 2 * i;
  struct {
    long *first, *second;
  } both{&a, &b};
#pragma omp target enter data map(to : both.first[0 : 1])
#pragma omp target enter data map(to : both.second[0 : 1])
#pragma omp target exit data map(release : both.first[0 : 1])
#pragma omp target exit data map(release : both.second[0 : 1])
  const bool are_apart = data_sites[0] != data_sites[1] && data_sites[2] != data_sites[3];
  const bool ok = regions == 2 && sites[0] != sites[1] && enters == 2 && data == 4 && are_apart;
  printf("%s %d regions at %d code addresses, %d enter-data events\n", ok ? "PASS" : "FAIL", regions,
         1 + (sites[0] != sites[1]), enters);
  return !ok;
}
