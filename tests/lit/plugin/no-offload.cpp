// Code with nothing to offload compiles to the same bytes with and without the plugin.
// RUN: for flags in "-O0 -g" "-O3 -fopenmp"; do \
// RUN:   %clangxx $flags -c %s -o %t.stock.o; %clangxx $flags %wf -c %s -o %t.plugin.o; cmp %t.stock.o %t.plugin.o || exit 1; \
// RUN: done

struct Shape {
  virtual double area() const = 0;
  virtual ~Shape() {}
};

double total(Shape **shapes, int n) {
  static double scale = shapes[0]->area();
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += shapes[i]->area() * scale;
  return sum;
}
