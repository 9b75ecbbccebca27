// Several parts of one variable lie on the device as they do on the host, whatever the way to them.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

struct Inner {
  int low, gap[40], high, *cells;
};
struct Record {
  double weight;
  int count, terms[4], *cells, *others;
  Record *next;
  Inner inner;
};
struct First {
  int gap[9], first;
};
struct Second {
  int second, more[9];
};
struct Both : First, Second {
  int unused, own;
};
struct View {
  long length;
  int *&cells;
  Record &record;
};

Record global, *globalPointer;

#define PRAGMA(text) _Pragma(#text)
// Adds to two places that the items map: in one construct, and then inside a data region.
#define PAIRED(one, other, ...)                                                                                        \
  one = 1, other = 100;                                                                                                \
  PRAGMA(omp target map(__VA_ARGS__))                                                                                  \
  one += 1, other += 10;                                                                                               \
  PRAGMA(omp target data map(__VA_ARGS__)) {                                                                           \
    PRAGMA(omp target map(__VA_ARGS__))                                                                                \
    one += 1, other += 10;                                                                                             \
  }                                                                                                                    \
  CHECK(one, 3), CHECK(other, 120);
#define TRY(one, other, ...)                                                                                           \
  PAIRED(one, other, __VA_ARGS__)                                                                                      \
  PRAGMA(omp target enter data map(to : __VA_ARGS__))                                                                  \
  PRAGMA(omp target map(__VA_ARGS__) nowait)                                                                           \
  one += 1, other += 10;                                                                                               \
  PRAGMA(omp taskwait)                                                                                                 \
  PRAGMA(omp target exit data map(from : __VA_ARGS__))                                                                 \
  CHECK(one, 4), CHECK(other, 130), CHECK(omp_target_is_present(&one, 0) + omp_target_is_present(&other, 0), 0);

static int cells[4], others[4], spare;
static Record records[3], far;

void nested(Record &r) { TRY(r.inner.low, r.inner.high, r.inner.low, r.inner.high) }
void nestedBackwards(Record *p) { TRY(p->inner.low, p->inner.high, p->inner.high, p->inner.low) }
void nestedPointer(Record &r) { TRY(r.inner.low, r.inner.cells[2], r.inner.cells [0:4], r.inner.low) }
void nestedInGlobal() { TRY(global.inner.low, global.inner.high, global.inner.low, global.inner.high) }
void inherited(Both &b) { TRY(b.first, b.second, b.second, b.own, b.first) }
void element(Record *p) { TRY(p[1].count, spare, p[1].count, spare) }
void elementOfGlobal() { TRY(globalPointer[1].count, spare, globalPointer[1].count, spare) }
void dereferenced(Record *p) { TRY((*p).count, (*p).weight, (*p).count, (*p).weight) }
void shifted(Record *&p) { TRY((p + 2)->count, spare, (*(p + 2)).count, spare) }
void arrayAndItsPointer(Record *p) { TRY(p[2].count, p[1].cells[3], p [0:3], p[1].cells [0:4]) }
void behindPointer(Record &r) { PAIRED(r.next->count, r.next->weight, r.next->count, r.next->weight) }
void behindTwo(Record &r) { PAIRED(r.next->count, r.next->cells[1], r.next->count, r.next->cells [0:4]) }
void twoArrays(Record &r) { TRY(r.next->cells[1], r.next->others[2], r.next->cells [0:4], r.next->others [0:4]) }
void wholeAndArray(Record &r) { TRY(r.next->count, r.next->cells[1], r.next [0:1], r.next->cells [0:4]) }
void arrayAndWhole(Record &r) { TRY(r.next->count, r.next->cells[1], r.next->cells [0:4], r.next [0:1]) }
void behindReference(View &v) { PAIRED(v.record.count, v.record.terms[1], v.record.count, v.record.terms) }
void referredPointer(View &v) { TRY(v.length, v.cells[2], v.length, v.cells [0:4]) }

void pointersApart(Record &r) {
#pragma omp target map(r.next->others[0 : 4], r.next->inner.cells[0 : 4])
  r.next->others[0] = 8, r.next->inner.cells[0] = 9;
  CHECK(others[0], 8), CHECK(cells[0], 9);
}

// The arrays leave one at a time, and what holds their pointers stays.
void leaveApart(Record &r) {
  r.next->count = 5;
#pragma omp target enter data map(to : r)
#pragma omp target enter data map(to : r.next[0 : 1])
#pragma omp target enter data map(to : r.next->cells[0 : 4], r.next->others[0 : 4])
#pragma omp target exit data map(release : r.next->cells[0 : 4])
#pragma omp target exit data map(release : r.next->others[0 : 4])
#pragma omp target
  r.next->count++;
#pragma omp target exit data map(from : r.next[0 : 1])
  CHECK(r.next->count, 6);
}

void answersInList(Record &r) {
  int *pointer = others;
  others[0] = 1;
#pragma omp target data map(r.next->count, r.next->weight, pointer[0 : 4]) use_device_ptr(pointer)
#pragma omp target is_device_ptr(pointer)
  pointer[0]++;
  CHECK(others[0], 2);
}

int main() {
  for (Record *each : {records, records + 1, &far})
    each->cells = each->inner.cells = cells, each->others = others, each->next = &far;
  Record *first = globalPointer = records;
  int *pointer = cells;
  Both both;
  View view{0, pointer, far};
  nested(*first), nestedBackwards(first), nestedPointer(*first), nestedInGlobal(), inherited(both);
  element(first), elementOfGlobal(), dereferenced(first), shifted(first), arrayAndItsPointer(first);
  behindPointer(*first), behindTwo(*first), twoArrays(*first), wholeAndArray(*first), arrayAndWhole(*first);
  behindReference(view), referredPointer(view), answersInList(*first), pointersApart(*first), leaveApart(records[1]);
  CHECK(far.cells == cells && first->next == &far && pointer == cells, true);
  return verdict();
}
