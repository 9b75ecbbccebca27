// A reduction type that notices byte copies, leaks and double destruction.
#pragma once

#pragma omp declare target
inline long trackedLive = 0, trackedFaults = 0;
inline void trackedCount(long &counter, long by) {
#pragma omp atomic
  counter += by;
}
#pragma omp end declare target

template <int Words = 1, int Align = 8> struct alignas(Align) Tracked {
  long value[Words] = {};
  const Tracked *self = this;
  Tracked() { trackedCount(trackedLive, 1); }
  Tracked(const Tracked &) = delete;
  ~Tracked() {
    audit();
    self = nullptr;
    trackedCount(trackedLive, -1);
  }
  void audit() const {
    if (self != this || reinterpret_cast<unsigned long>(self) % Align)
      trackedCount(trackedFaults, 1);
  }
  // A mapped original is itself a byte copy, so only the operand is audited.
  void add(const Tracked &other) {
    other.audit();
    for (int k = 0; k < Words; k++)
      value[k] += other.value[k];
  }
};

// Objects on the device that were forged, misaligned, leaked or destroyed twice.
inline long trackedProblems() {
  long problems;
#pragma omp target map(from : problems)
  problems = trackedFaults + (trackedLive < 0 ? -trackedLive : trackedLive);
  return problems;
}
