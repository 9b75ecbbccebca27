// A class with nothing for the device prints its name and traps.
// warpfold-check: expect-failure
// warpfold-check: expect-output "warpfold: no device code for class 'Table'"
struct Law {
  virtual long of(int x) const = 0;
};
struct Table : Law {
  long of(int x) const override { return x; }
};

int main() {
  Table table;
  const Law *volatile hidden = &table;
  const Law *law = hidden;
  long got;
#pragma omp target data map(to : table)
#pragma omp target map(from : got)
  got = law->of(1);
  return got != 1;
}
