// Right. The order of the additions changes the last digits.
#include <cstdio>
int main() {
  float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 1; i < 100000; i++)
    sum += 1.0f / i;
  std::printf("%f\n", sum);
}
