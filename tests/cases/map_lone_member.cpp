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

struct First {
  double wide;
  int narrow;
};
struct Second {
  int terms[8];
};
struct Derived : First, Second {
  int skipped, own[8];

  void bump() {
#pragma omp target map(own)
    for (int i = 0; i < 8; i++)
      own[i]++;
  }
  // Only a part of the member is present.
  void bumpSome() {
#pragma omp target data map(own[2 : 4])
#pragma omp target
    for (int i = 2; i < 6; i++)
      own[i]++;
  }
};

Record linked = {1, 2, {}};
#pragma omp declare target link(linked)

struct Quad {
  int a, b, c, d;
};
#pragma omp declare mapper(Quad quad) map(quad.b, quad.c)

static void otherParts() {
  Derived all[2] = {}, &one = all[0];
  alignas(16) int row[12] = {};
  // The group after the lone parts must keep its members.
  struct {
    int first, second, *pointer;
  } group = {1, 2, row};
#pragma omp target map(all[1].terms, row[1 : 10], group.first, group.second) nowait
  for (int i = 0; i < 8; i++)
    all[1].terms[i] += group.second, row[i + 2]++, group.first = 5;
#pragma omp taskwait
  CHECK(all[1].terms[7], 2), CHECK(row[9], 1), CHECK(group.first, 5);

#pragma omp target enter data map(to : one.terms) nowait
#pragma omp taskwait
#pragma omp target map(one.terms)
  for (int i = 0; i < 8; i++)
    one.terms[i] += 3;
  one.bump();
#pragma omp target exit data map(from : one.terms)
  CHECK(one.terms[7], 3), CHECK(one.own[7], 1);

  int *cells = row;
#pragma omp target data map(one.terms, cells[0 : 12]) use_device_ptr(cells)
#pragma omp target is_device_ptr(cells)
  cells[11] = 7;
  CHECK(row[11], 7);

#pragma omp target map(linked.count)
  linked.count += 5;
  CHECK(linked.count, 7);

  struct {
    First first;
    Quad quad;
  } holder = {{}, {1, 2, 3, 4}};
  Quad *quad = &holder.quad;
#pragma omp target data map(quad[0])
#pragma omp target map(holder.quad)
  holder.quad.b += holder.quad.c;
  CHECK(holder.quad.b, 5);

  all[1].bumpSome();
  CHECK(all[1].own[5], 1);
}

int main() {
  otherParts();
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
