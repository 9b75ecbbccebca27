// A profiler sees each construct once, at its own code address and inside its own function, and no other construct.
// warpfold-check: flags -fopenmp-version=51 -rdynamic -ldl
#include "parts/check.h"
#include <dlfcn.h>
#include <omp-tools.h>
#include <set>

static std::set<const void *> sites;
static const void *last;
static int begun, ended, others, submitted;

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int, ompt_data_t *, ompt_data_t *,
                      ompt_data_t *, const void *address) {
  if (kind != ompt_target && kind != ompt_target_nowait)
    others++;
  else if (endpoint == ompt_scope_begin)
    begun++, sites.insert(last = address);
  else
    ended += address == last;
}
static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *, ompt_id_t *, unsigned) {
  submitted += endpoint == ompt_scope_begin;
}
static int start(ompt_function_lookup_t lookup, int, ompt_data_t *) {
  const auto set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_target_emi, (ompt_callback_t)on_target);
  set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
  return 1;
}
extern "C" ompt_start_tool_result_t *ompt_start_tool(unsigned, const char *) {
  static ompt_start_tool_result_t result = {start, [](ompt_data_t *) {}, {0}};
  return &result;
}

static bool last_was_in(void (*function)(long &, bool)) {
  Dl_info info;
  return dladdr(last, &info) && info.dli_saddr == (void *)function;
}

// The two constructs differ in nothing but their kernels, and each is the function's last statement.
[[gnu::noinline]] void either(long &s, bool first) {
  if (first) {
#pragma omp target teams distribute parallel for reduction(+ : s)
    for (int i = 0; i < 10; i++)
      s += i;
  } else {
#pragma omp target teams distribute parallel for reduction(+ : s)
    for (int i = 0; i < 10; i++)
      s += i;
  }
}

[[gnu::noinline]] void one_team(long &s, bool) {
#pragma omp target parallel for reduction(+ : s)
  for (int i = 0; i < 10; i++)
    s += i;
}

long in_static_storage;

int main() {
  long s = 0;
  for (int round = 0; round < 4; round++) {
    either(round < 2 ? s : in_static_storage, round % 2);
    CHECK(last_was_in(either), true);
  }
  one_team(s, true);
  CHECK(last_was_in(one_team), true);
  CHECK(s, 135);
  CHECK(in_static_storage, 90);
  CHECK(sites.size(), 3);
  CHECK(begun, 5);
  CHECK(ended, 5);
  CHECK(submitted, 5);
  CHECK(others, 0);
  return verdict();
}
