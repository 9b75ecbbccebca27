#pragma once

// Instantiated in a file built with the plugin and in one built without. The linkers pick the host code and the kernel
// independently.
template <class T> T triangle(T start, int n) {
#pragma omp target teams distribute parallel for reduction(+ : start)
  for (int i = 0; i < n; i++)
    start += i;
  return start;
}

double from_stock_file(int n);
double from_plugin_file(int n);
