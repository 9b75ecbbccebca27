// A method that is not for the device prints its class and traps.
// warpfold-check: expect-failure
// warpfold-check: expect-output "no device code for 'Table::of(int) const', called on an object of class 'Table'"
#pragma omp begin declare target
struct Law {
  virtual long of(int x) const = 0;
  virtual ~Law() = default;
};
#pragma omp end declare target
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
