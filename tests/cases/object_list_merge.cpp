// A reduction over a pointer that joins linked lists must not join a list to itself.
// Valid: with no initializer a pointer starts null, the empty list; the sum does not depend on the order of joining.
#include <cstdio>
#pragma omp begin declare target
struct Node {
  Node *next;
  int value;
};
using List = Node *;
List join(List a, List b) {
  if (!a)
    return b;
  Node *last = a;
  for (int steps = 0; last->next && steps < 1000; steps++)
    last = last->next;
  last->next = b;
  return a;
}
#pragma omp end declare target
#pragma omp declare reduction(join:List : omp_out = join(omp_out, omp_in))
int main() {
  static Node nodes[100];
  List list = nullptr;
  long sum = 0;
#pragma omp target data map(alloc : nodes)
  {
    List *head = &list;
#pragma omp target data map(head[0 : 1])
    {
#pragma omp target parallel for thread_limit(8) reduction(join : head[0])
      for (int i = 0; i < 100; i++) {
        nodes[i] = {head[0], i};
        head[0] = nodes + i;
      }
#pragma omp target map(sum)
      {
        int steps = 0;
        for (List at = head[0]; at && steps < 1000; at = at->next)
          sum += at->value, steps++;
      }
    }
  }
  std::printf("%s got %ld, want 4950\n", sum == 4950 ? "PASS" : "FAIL", sum);
  return sum != 4950;
}
