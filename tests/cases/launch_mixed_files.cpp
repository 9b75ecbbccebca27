// Files built with and without the plugin share templates, and two files share one copy of the host runtime.
// warpfold-check: stock-source parts/launch_stock.cpp
// warpfold-check: source parts/launch_plugin.cpp
#include "parts/launch_shared.h"
#include <cstdio>
#include <initializer_list>

int main() {
  bool ok = true;
  for (int n : {10, 5000}) {
    const double total = n * (n - 1) / 2;
    ok &= triangle(1.0, n) == total + 1 && from_stock_file(n) == 2 * total + 3 && from_plugin_file(n) == 2 * total + 5;
  }
  std::puts(ok ? "PASS" : "FAIL");
  return !ok;
}
