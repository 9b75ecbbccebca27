// The loops of virtual_calls.cu in OpenMP, on objects that the host has built and on the same ones built by a kernel.
//
// Each line gives the median wall times of a launch. The exit status says whether the two agree.

#include "steps.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <omp.h>
#include <vector>

constexpr int Objects = 1 << 22, Threads = 1 << 20, Rounds = 256, Repeats = 21;
constexpr const char *Workloads[] = {"own_object", "shared_list", "own_list", "stream"};

template <class T> T *allocate(size_t Count) {
  return static_cast<T *>(omp_target_alloc(Count * sizeof(T), omp_get_default_device()));
}

// Neighbouring objects have different classes. A function would hide from the compiler which side constructs them.
#define CONSTRUCT(At, I)                                                                                               \
  if (const float A = 1 - I % 7 / 1024.f; I % 3 == 0)                                                                  \
    new (At) Shift(A);                                                                                                 \
  else if (I % 3 == 1)                                                                                                 \
    new (At) Scale(A);                                                                                                 \
  else                                                                                                                 \
    new (At) Affine(A, I % 5);

template <class Shift, class Scale, class Affine> void buildOnHost(char *Storage) {
  std::vector<char> Bytes(size_t(Objects) * ObjectBytes);
  for (int I = 0; I < Objects; I++)
    CONSTRUCT(&Bytes[size_t(I) * ObjectBytes], I)
  omp_target_memcpy(Storage, Bytes.data(), Bytes.size(), 0, 0, omp_get_default_device(), omp_get_initial_device());
}

template <class Shift, class Scale, class Affine> void buildOnDevice(char *Storage) {
#pragma omp target teams distribute parallel for is_device_ptr(Storage)
  for (int I = 0; I < Objects; I++)
    CONSTRUCT(Storage + size_t(I) * ObjectBytes, I)
}

template <class T> void launch(int Workload, T *const *All, int N, float *Out) {
  if (Workload == 0) {
#pragma omp target teams distribute parallel for is_device_ptr(All, Out)
    for (int I = 0; I < Threads; I++) {
      const T *Own = All[I];
      float X = I % 16;
      for (int J = 0; J < 4 * N; J++)
        X = Own->apply(X);
      Out[I] = X;
    }
  } else if (Workload == 1) {
#pragma omp target teams distribute parallel for is_device_ptr(All, Out)
    for (int I = 0; I < Threads; I++) {
      float X = I % 16;
      for (int J = 0; J < N; J++)
        X = All[J]->apply(X);
      Out[I] = X;
    }
  } else if (Workload == 2) {
#pragma omp target teams distribute parallel for is_device_ptr(All, Out)
    for (int I = 0; I < Threads; I++) {
      float X = I % 16;
      for (int J = 0; J < N; J++)
        X = All[(I + J) % 1024u]->apply(X);
      Out[I] = X;
    }
  } else {
#pragma omp target teams distribute parallel for is_device_ptr(All, Out)
    for (int I = 0; I < Objects; I++)
      Out[I] = All[I]->apply(I % 16);
  }
}

struct Result {
  double Microseconds;
  std::vector<float> Values;
};

template <class T> std::vector<Result> measure(void (*Build)(char *)) {
  static char *Storage = allocate<char>(size_t(Objects) * ObjectBytes);
  static float *Out = allocate<float>(Objects);
  static T **All = allocate<T *>(Objects);
  Build(Storage);
#pragma omp target teams distribute parallel for is_device_ptr(Storage, All)
  for (int I = 0; I < Objects; I++)
    All[I] = reinterpret_cast<T *>(Storage + size_t(I) * ObjectBytes);

  std::vector<Result> Results;
  for (int Workload = 0; Workload < 4; Workload++) {
    std::vector<double> Times(Repeats);
    for (double &Time : Times) {
      const auto Start = std::chrono::steady_clock::now();
      launch(Workload, All, Rounds, Out);
      Time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - Start).count();
    }
    std::sort(Times.begin(), Times.end());
    std::vector<float> Values(Workload == 3 ? Objects : Threads);
    omp_target_memcpy(Values.data(), Out, Values.size() * sizeof(float), 0, 0, omp_get_initial_device(),
                      omp_get_default_device());
    Results.push_back({Times[Repeats / 2], Values});
  }
  return Results;
}

bool compare(const char *In, const std::vector<Result> &OnHost, const std::vector<Result> &OnDevice) {
  // The compiler may fuse the multiplication and the addition in one kernel and not in the other.
  const auto agrees = [](float A, float B) { return std::abs(A - B) <= 1e-3f * std::abs(B); };
  bool Agree = true;
  for (int I = 0; I < 4; I++) {
    const bool Same = std::equal(OnHost[I].Values.begin(), OnHost[I].Values.end(), OnDevice[I].Values.begin(), agrees);
    std::printf("%-12s %-10s %10.1f %10.1f%s\n", Workloads[I], In, OnHost[I].Microseconds, OnDevice[I].Microseconds,
                Same ? "" : " WRONG");
    Agree &= Same;
  }
  return Agree;
}

#define CLASSES(Name) Name::Shift, Name::Scale, Name::Affine

int main() {
  const bool Near = compare("same file", measure<Step<Host, Same>>(buildOnHost<CLASSES(host)>),
                            measure<Step<Device, Same>>(buildOnDevice<CLASSES(device)>));
  const bool Far = compare("other file", measure<Step<Host, Other>>(buildOnHost<CLASSES(far_host)>),
                           measure<Step<Device, Other>>(buildOnDevice<CLASSES(far_device)>));
  return !(Near && Far);
}
