// A declare target variable to reduce into.
#pragma once

#pragma omp declare target
long total = 1;
#pragma omp end declare target

// Gives its value on the device, and sets it back to 1.
long taken() {
#pragma omp target update from(total)
  const long value = total;
  total = 1;
#pragma omp target update to(total)
  return value;
}
