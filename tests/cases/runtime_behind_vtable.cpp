// A method of another file shares its kernel's team, although only a vtable leads to it.
// warpfold-check: source parts/worker.cpp
#include "parts/check.h"
#include "parts/worker.h"

int main() {
  const Worker *worker = makeWorker();
  int places[20];
#pragma omp target parallel num_threads(20) is_device_ptr(worker)
  places[worker->place() % 1000] = worker->place();
  CHECK(places[19], 20019);

  long rows[40];
#pragma omp target teams distribute num_teams(2) is_device_ptr(worker)
  for (int row = 0; row < 4; row++)
    rows[row] = worker->sum(60 + row, Weight(row));
  CHECK(rows[3], 3 * 63 * 63);

#pragma omp target teams distribute parallel for is_device_ptr(worker)
  for (int row = 0; row < 40; row++)
    rows[row] = worker->sum(row, Weight(2));
  CHECK(rows[39], 2 * 39 * 39);
  return verdict();
}
