// The standard smart pointers work in a kernel, and one object's counts stay right while many threads share it.
#include "parts/check.h"
#include "parts/expect.h"
#include <memory>

struct Node : std::enable_shared_from_this<Node> {
  int *ends;
  explicit Node(int *ends) : ends(ends) {}
  virtual ~Node() { ++*ends; }
};
struct Leaf : Node {
  using Node::Node;
};
struct Counting {
  int *calls;
  void operator()(int *value) const { ++*calls, delete value; }
};

int alone() {
  int ends = 0, calls = 0;
  std::weak_ptr<Node> weak;
  {
    const std::shared_ptr<Node> leaf = std::make_shared<Leaf>(&ends), node(new Node(&ends));
    weak = leaf;
    EXPECT(leaf->shared_from_this().use_count() == 2 && weak.lock() == leaf && std::shared_ptr<Node>(weak) == leaf);
    EXPECT(std::dynamic_pointer_cast<Leaf>(leaf) == leaf && !std::dynamic_pointer_cast<Leaf>(node));
    const std::shared_ptr<int> counted(new int(1), Counting{&calls});
    const std::shared_ptr<int> by_lambda(new int(2), [&](int *value) { calls += 10, delete value; });
    EXPECT(std::get_deleter<Counting>(counted)->calls == &calls && !std::get_deleter<Counting>(by_lambda));
    std::unique_ptr<Node> unique = std::make_unique<Leaf>(&ends);
    const std::shared_ptr<Node> adopted = std::move(unique);
    const std::shared_ptr<long[]> array(new long[3]{1, 2, 3});
    const std::shared_ptr<long> alias(array, &array[2]);
    EXPECT(!unique && adopted.use_count() == 1 && *alias == 3 && array.use_count() == 2 && ends == 0);
  }
  EXPECT(weak.expired() && !weak.lock() && ends == 3 && calls == 11);
  return 0;
}

constexpr int owners = 512;

// The last owner must see what each of the others has written.
struct Ledger {
  int entries[owners] = {}, *total;
  explicit Ledger(int *total) : total(total) {}
  ~Ledger() {
    for (int entry : entries)
      *total += entry;
  }
};
using Owner = std::shared_ptr<Ledger>;

int main() {
  int wrong = 0;
#pragma omp target teams distribute parallel for reduction(max : wrong)
  for (int i = 0; i < 64; i++)
    wrong = alone();
  CHECK(wrong, 0);

  int total[1] = {};
  long count = 0;
  Owner *all = nullptr;
  unsigned long address = 0;
#pragma omp target data map(total)
  {
#pragma omp target map(from : address)
    {
      Owner *made = new Owner[owners];
      made[0] = std::make_shared<Ledger>(total);
      address = reinterpret_cast<unsigned long>(made);
    }
    all = reinterpret_cast<Owner *>(address);
#pragma omp target teams distribute parallel for is_device_ptr(all) num_teams(8)
    for (int i = 1; i < owners; i++)
      all[i] = std::weak_ptr<Ledger>(all[0]).lock();
#pragma omp target is_device_ptr(all) map(from : count)
    count = all[0].use_count();
#pragma omp target teams distribute parallel for is_device_ptr(all) num_teams(8)
    for (int i = 0; i < owners; i++) {
      const Owner own = all[i];
      all[i].reset();
      own->entries[i] = 1;
    }
  }
  CHECK(count, owners);
  CHECK(total[0], owners);
  return verdict();
}
