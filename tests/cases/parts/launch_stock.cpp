#include "launch_shared.h"

double from_stock_file(int n) { return triangle(1.0, n) + triangle(2, n); }
