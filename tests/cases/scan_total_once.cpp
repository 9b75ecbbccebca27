// The total of a scan reaches the original through an assignment that takes more than one step.
// `volatile` is only there to make the emulator switch threads, as a GPU does anywhere.
#include "parts/check.h"
struct List {
  volatile int count = 0;
  void clear() { count = 0; }
  void push() { count = count + 1; }
  List &operator=(const List &other) {
    clear();
    for (int k = 0; k < other.count; k++)
      push();
    return *this;
  }
};
#pragma omp declare reduction(+ : List : omp_out.count = omp_out.count + omp_in.count) initializer(omp_priv = List())
enum { n = 10 };
int out[n];
int main() {
  int total = 0;
#pragma omp target teams distribute map(out, total)
  for (int row = 0; row < 1; row++) {
    List list;
#pragma omp parallel for reduction(inscan, + : list)
    for (int i = 0; i < n; i++) {
      list.push();
#pragma omp scan inclusive(list)
      out[i] = list.count;
    }
    total = list.count;
  }
  CHECK(out[n - 1], n);
  CHECK(total, n);
  return verdict();
}
