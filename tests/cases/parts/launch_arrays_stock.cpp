#include "launch_arrays.h"

double fromStockFile(int n) { return lastBin(1, n) + lastBin(1.0, n); }
