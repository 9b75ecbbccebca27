// Reductions of a type that points into itself, and of one that owns heap memory. Stock clang gets both wrong.

#include "objects.h"
#include <new>
#include <omp.h>

#pragma omp declare reduction(merge : SelfPointing, HeapOwning : omp_out.merge(omp_in))

// The total holds device addresses, so it is built and read there, and never copied.
#pragma clang diagnostic ignored "-Wopenmp-mapping"
template <class T, class F> void reportOnDevice(const char *Name, F Reduce) {
  alignas(T) char Room[sizeof(T)];
  T &Total = *reinterpret_cast<T *>(Room);
#pragma omp target data map(alloc : Total)
  reportMoments(Name, [&](long N) {
    Sums Got;
#pragma omp target map(alloc : Total)
    new (&Total) T;
    Reduce(Total, N);
#pragma omp target map(alloc : Total) map(from : Got)
    Got = *Total.At, Total.~T();
    return Got;
  });
}

void reduce(SelfPointing &Total, const double *X, long N) {
#pragma omp target teams distribute parallel for reduction(merge : Total) is_device_ptr(X)
  for (long I = 0; I < N; I++)
    Total.take(X[I]);
}

void reduce(HeapOwning &Total, const double *X, long N) {
#pragma omp target teams distribute parallel for reduction(merge : Total) is_device_ptr(X) num_teams(OwnerTeams)
  for (long I = 0; I < N; I++)
    Total.take(X[I]);
}

int main() {
  auto *X = static_cast<double *>(omp_target_alloc(Most * sizeof(double), omp_get_default_device()));
#pragma omp target teams distribute parallel for is_device_ptr(X)
  for (long I = 0; I < Most; I++)
    X[I] = sample(I);
  const auto Reduce = [X](auto &Total, long N) { reduce(Total, X, N); };
  reportOnDevice<SelfPointing>("self_pointer", Reduce);
  reportOnDevice<HeapOwning>("heap_owner", Reduce);
}
