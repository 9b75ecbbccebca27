// Each form of task reduction, also with tasks from many threads on one item.
#include "parts/check.h"
#include "parts/tracked.h"

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

#pragma omp declare target
// Another thread gets in between, unless the task has the item to itself.
void addSlowly(long &sum, long by) {
  volatile long &at = sum;
  const long before = at;
  for (volatile int wait = 0; wait < 20;)
    wait = wait + 1;
  at = before + by;
}

void orphan(long &sum, int i) {
#pragma omp task in_reduction(+ : sum)
  addSlowly(sum, i);
}
#pragma omp end declare target

int main(int argc, char **) {
  const int n = 120, length = argc + 2;
  const long total = n * (n - 1) / 2;

  long sum = 7, top = -1, bins[3] = {};
#pragma omp target parallel map(sum, top, bins) num_threads(32)
#pragma omp single
#pragma omp taskloop reduction(+ : sum, bins[0 : length]) reduction(max : top) grainsize(16)
  for (int i = 0; i < n; i++)
    sum += i, bins[i % length]++, top = i > top ? i : top;
  CHECK(sum, 7 + total);
  CHECK(top, n - 1);
  CHECK(bins[2], n / 3);

  sum = 0;
  T object;
#pragma omp target map(sum, object)
#pragma omp taskgroup task_reduction(+ : sum, object)
  {
#pragma omp parallel for num_threads(64) schedule(dynamic, 2)
    for (int i = 0; i < n; i++) {
#pragma omp task in_reduction(+ : sum, object)
      {
        addSlowly(sum, i), addSlowly(object.value[0], 1);
        orphan(sum, i);
      }
    }
  }
  CHECK(sum, 2 * total);
  CHECK(object.value[0], n);

  sum = 0;
#pragma omp target teams distribute parallel for reduction(task, + : sum, bins[0 : length]) num_teams(2)               \
    thread_limit(40)
  for (int i = 0; i < n; i++) {
    sum++;
#pragma omp task in_reduction(+ : sum, bins[0 : length])
    addSlowly(sum, i), bins[2]++;
  }
  CHECK(sum, total + n);
  CHECK(bins[2], n / 3 + n);

  static long large[10000];
#pragma omp target map(large)
#pragma omp taskloop reduction(+ : large)
  for (int i = 0; i < n; i++)
    large[9999] += i;
  CHECK(large[9999], total);

  T objects[3];
#pragma omp target map(objects)
#pragma omp taskloop reduction(+ : objects[0 : length])
  for (int i = 0; i < n; i++)
    objects[i % length].value[0]++;
  CHECK(objects[2].value[0], n / 3);

  long rows[40];
#pragma omp target teams distribute parallel for map(from : rows) num_teams(2) thread_limit(20)
  for (int row = 0; row < 40; row++) {
    long own = row;
#pragma omp taskloop reduction(+ : own)
    for (int i = 0; i < n; i++)
      own += i;
    rows[row] = own;
  }
  CHECK(rows[39], total + 39);
  CHECK(trackedProblems(), 0);
  return verdict();
}
