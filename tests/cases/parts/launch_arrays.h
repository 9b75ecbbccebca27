#pragma once

// Instantiated in a file built with the plugin and in one built without.
template <class T> T lastBin(T start, int n) {
  T bins[4] = {0, 0, 0, start};
#pragma omp target teams distribute parallel for reduction(+ : bins)
  for (int i = 0; i < n; i++)
    bins[i % 4]++;
  return bins[3];
}

double fromStockFile(int n);
