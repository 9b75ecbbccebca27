#pragma once

// Its methods that run on the device are defined in meter.cpp.
struct Meter {
  double offset = 0.5;
  int length = 8, total = 0, scratch = 1, seen = 0, pending = 0;
  double scale = 3;

#pragma omp begin declare target
  double reading(int i) const;
  void note(int i);
#pragma omp end declare target

  double sum() const;
  void reduce(), keepScratch(), resident(), partlyResident(), deferred(), throughPointer();
};

#pragma omp begin declare target
double scaleOf(const Meter *meter);
#pragma omp end declare target
