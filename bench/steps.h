// The classes of host_objects.cpp. Each side has a hierarchy of its own, so that no call tests for the other's.

#pragma once

#include <new>

enum Side { Host, Device };
// Whether the methods are in the kernels' file, or in steps.cpp.
enum File { Same, Other };

constexpr int ObjectBytes = 16;

#pragma omp begin declare target
template <Side, File> struct Step;

// Each hierarchy has a type of call of its own too, since a call tests for every vtable that fits it.
#define HIERARCHY(Where, In, Name, Unused, Define)                                                                     \
  template <> struct Step<Where, In> {                                                                                 \
    virtual float apply(float X, Unused = 0) const = 0;                                                                \
  };                                                                                                                   \
  namespace Name {                                                                                                     \
  struct Shift : Step<Where, In> {                                                                                     \
    float A;                                                                                                           \
    Shift(float A) : A(A) {}                                                                                           \
    float apply(float X, Unused) const override Define(X + A)                                                          \
  };                                                                                                                   \
  struct Scale : Step<Where, In> {                                                                                     \
    float A;                                                                                                           \
    Scale(float A) : A(A) {}                                                                                           \
    float apply(float X, Unused) const override Define(X *A)                                                           \
  };                                                                                                                   \
  struct Affine : Step<Where, In> {                                                                                    \
    float A, B;                                                                                                        \
    Affine(float A, float B) : A(A), B(B) {}                                                                           \
    float apply(float X, Unused) const override Define(X *A + B)                                                       \
  };                                                                                                                   \
  }
#define HERE(Result)                                                                                                   \
  {                                                                                                                    \
    return Result;                                                                                                     \
  }
#define ELSEWHERE(Result) ;

HIERARCHY(Host, Same, host, int, HERE)
HIERARCHY(Device, Same, device, float, HERE)
HIERARCHY(Host, Other, far_host, long, ELSEWHERE)
HIERARCHY(Device, Other, far_device, double, ELSEWHERE)
#pragma omp end declare target
