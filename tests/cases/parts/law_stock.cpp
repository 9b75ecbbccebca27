#include "laws.h"

Law *mapped_by_stock() {
  Seen *object = new Seen;
#pragma omp target enter data map(to : object[0 : 1])
  return object;
}
