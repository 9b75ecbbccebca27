// Reductions over `declare target` variables, in functions of their own.
#include "parts/check.h"
#include <omp.h>

// The loop uses it through a method, because clang's front end crashes if the function names a field.
struct Span {
  long low, high;
  void include(Span other) { low = other.low < low ? other.low : low, high = other.high > high ? other.high : high; }
};
#pragma omp declare reduction(widen:Span : omp_out.include(omp_in)) initializer(omp_priv = Span{1000, -1})

#pragma omp declare target
long sum = 5, before, product = 1;
int most = -1, threads;
Span span = {50, 50};

// Each value shows whether the threads shared the variable, however they happen to be timed.
static void inLoop(int n) {
  if (omp_get_thread_num() == 0)
    before = sum;
#pragma omp barrier
#pragma omp for reduction(+ : sum) reduction(max : most) reduction(widen : span) schedule(static, 1)
  for (int i = 0; i < n; i++) {
    most = sum > most ? sum : most;
    sum++;
    span.include({i, i});
  }
  if (omp_get_thread_num() == 0)
    threads = omp_get_num_threads(), sum += 1000;
}

static void inRegion() {
#pragma omp parallel reduction(* : product)
  product = omp_get_thread_num() < 3 ? product + 1 : product;
}
#pragma omp end declare target

int main() {
  const int n = 256;
#pragma omp target parallel num_threads(64)
  inLoop(n);
#pragma omp target teams num_teams(1)
  inRegion();
#pragma omp target update from(sum, before, product, most, threads, span)
  CHECK(before, 5);
  CHECK(sum, 5 + n + 1000);
  CHECK(most, (n - 1) / threads);
  CHECK(span.low, 0);
  CHECK(span.high, n - 1);
  CHECK(product, 8);
  return verdict();
}
