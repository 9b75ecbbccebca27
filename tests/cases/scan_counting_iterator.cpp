// The loop's variable refers into its iterator, as with boost::counting_iterator.
#include "parts/check.h"
struct Counter {
  int at;
  const int &operator*() const { return at; }
  Counter &operator++() { return ++at, *this; }
  Counter &operator+=(long step) { return at += step, *this; }
  long operator-(const Counter &other) const { return at - other.at; }
  bool operator!=(const Counter &other) const { return at != other.at; }
};
struct Range {
  int n;
  Counter begin() const { return {0}; }
  Counter end() const { return {n}; }
};
enum { n = 1500 };
int out[n];
int main() {
#pragma omp target teams distribute map(out)
  for (int row = 0; row < 1; row++) {
    int sum = 0;
    Range range{n};
#pragma omp parallel for reduction(inscan, + : sum)
    for (const int &i : range) {
      sum += 1;
#pragma omp scan inclusive(sum)
      out[i] = sum;
    }
  }
  for (int i = 0; i < n; i++)
    CHECK(out[i], i + 1);
  return verdict();
}
