#include "launch_shared.h"

double from_plugin_file(int n) { return triangle(2, n) + triangle(3L, n); }
