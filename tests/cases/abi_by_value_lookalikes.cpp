// Passing by address must not show: not for plain classes whose constructors look like copies, nor in a recursion
// that goes through a virtual call.
#include "parts/check.h"

struct Grid {
  int width;
  struct Cursor {
    int at, width, spare[8];
    Cursor(const Grid &grid) : at(0), width(grid.width) {}
  };
};
[[gnu::noinline]] int advance(Grid::Cursor cursor) { return cursor.at += cursor.width; }

struct Depth {
  int value;
  Depth(int value) : value(value) {}
  Depth(const Depth &other) : value(other.value) {}
};
struct Node {
  virtual int walk(const Depth &depth) const { return depth.value; }
};
static int visit(const Node *node, Depth depth) { return node->walk(depth.value + 1) + depth.value; }
struct Link : Node {
  const Node *next;
  int walk(const Depth &depth) const override { return visit(next, 2 * depth.value) + depth.value; }
};

int walk_chain(int length) {
  Node last;
  Link links[4];
  for (int i = 0; i < 4; i++)
    links[i].next = i + 1 < length ? &links[i + 1] : &last;
  return visit(links, 1);
}

int main(int argc, char **) {
  int steps = 0, walked = 0;
#pragma omp target map(from : steps, walked)
  {
    const Grid grid{5};
    Grid::Cursor cursor(grid);
    steps = advance(grid) + advance(cursor) + advance(cursor);
    steps += cursor.at;
    walked = walk_chain(3 + argc);
  }
  CHECK(steps, 15);
  CHECK(walked, walk_chain(3 + argc));
  return verdict();
}
