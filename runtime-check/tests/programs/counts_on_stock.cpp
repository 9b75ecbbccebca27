// Stands in for a fault of the plugin: its second kernel demands that an argument is moved as bytes, as stock clang
// does.
struct Anchored {
  Anchored *self = this;
  ~Anchored() {}
};

__attribute__((noinline)) static bool was_moved(Anchored argument) { return argument.self != &argument; }

static int innocent() {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100; i++)
    sum += i;
  return sum;
}

static bool guilty() {
  bool moved = false;
#pragma omp target map(moved)
  moved = was_moved(Anchored());
  return moved;
}

int main() { return guilty() && innocent() == 4950 ? 0 : 1; }
