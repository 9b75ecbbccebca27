// A member that is mapped alone stays aligned as in its structure, since the kernel's wide loads count on that.
#include "parts/check.h"

constexpr int N = 100;
struct Record {
  double scale;
  int count, terms[6];

  int sumOfOwn(int x) {
    int sum = 0;
#pragma omp target teams distribute parallel for map(to : terms) reduction(+ : sum)
    for (int i = 0; i < x; i++)
      sum += terms[1] * i + terms[2];
    return sum;
  }
};

int main() {
  Record record = {1, 2, {1, 2, 3, 4, 5, 6}}, *pointer = &record;
  struct {
    long before;
    Record inner;
  } outer = {0, record};
  int out[N];

#pragma omp target teams distribute parallel for map(to : record.terms, outer.inner.terms) map(from : out)
  for (int i = 0; i < N; i++)
    out[i] = record.terms[1] * i + record.terms[2] + outer.inner.terms[3] * i + outer.inner.terms[4];
  CHECK(out[7], 50), CHECK(record.sumOfOwn(3), 15);

#pragma omp target map(pointer->terms)
  pointer->terms[0] = pointer->terms[1] * pointer->terms[2];
  CHECK(record.terms[0], 6);

  // It is copied when it first arrives and last leaves, and takes no other member with it.
#pragma omp target enter data map(to : record.terms)
  record.terms[1] = record.count = -1;
#pragma omp target data map(record.terms)
#pragma omp target map(record.terms)
  record.terms[5] = record.terms[1] * record.terms[2];
  CHECK(record.terms[5], 6), CHECK(record.terms[1], -1);
#pragma omp target map(record.count)
  record.count--;
#pragma omp target exit data map(from : record.terms)
  CHECK(record.terms[1], 2), CHECK(record.count, -2);
  return verdict();
}
