// What objects_omp.cpp and objects_cub.cu share: two types that cannot move as bytes, and their answers.

#pragma once

#include "untuned.h"
#include <cstdlib>

// Every thread takes heap memory for its copy, so both programs limit their threads.
constexpr int OwnerTeams = 264, TeamThreads = 128;

struct Sums {
  double Plain = 0, Squares = 0;
};

template <class Storage> struct Moments : Storage {
  BOTH void take(double X) { this->At->Plain += X, this->At->Squares += X * X; }
  BOTH void merge(const Moments &Other) { this->At->Plain += Other.At->Plain, this->At->Squares += Other.At->Squares; }
};

struct InPlace {
  Sums Own, *At = &Own;
  BOTH InPlace() {}
  InPlace(const InPlace &) = delete;
};

struct OnHeap {
  Sums *At = new Sums;
  BOTH OnHeap() {}
  OnHeap(const OnHeap &) = delete;
  BOTH ~OnHeap() { delete At; }
};

using SelfPointing = Moments<InPlace>;
using HeapOwning = Moments<OnHeap>;

// `Run` reduces the first N samples.
template <class F> void reportMoments(const char *Name, F Run) {
  for (const long N : Sizes) {
    long Plain = 0, Squares = 0;
    for (long I = 0; I < N; I++)
      Plain += sample(I), Squares += sample(I) * sample(I);
    report(Name, N, [&] {
      const Sums Got = Run(N);
      return Got.Plain == Plain && Got.Squares == Squares;
    });
  }
}
