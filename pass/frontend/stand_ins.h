// Changes to the syntax tree that only the code generator sees.
//
// Clang generates code while it parses. A later constant expression or instantiation must still find the program's own
// tree, so the changes are made before each of the generator's turns and undone after it.
#pragma once

#include "clang.h"

namespace warpfold {

class StandIns {
public:
  // Parentheses around `Other` take the node's own memory, since it can have many parents.
  template <class Node> void add(Node &Original, Expr *Other) {
    static_assert(sizeof(Node) >= sizeof(ParenExpr));
    alignas(ParenExpr) std::array<char, sizeof(ParenExpr)> Bytes;
    new (Bytes.data()) ParenExpr(Original.getBeginLoc(), Original.getEndLoc(), Other);
    add([At = reinterpret_cast<char *>(&Original), Bytes]() mutable {
      std::swap_ranges(Bytes.begin(), Bytes.end(), At);
    });
  }

  // A second call must undo the first.
  void add(std::function<void()> Exchange) {
    Exchanges.push_back(std::move(Exchange));
    if (Depth)
      Exchanges.back()();
  }

  // Turns nest when the generator reads a precompiled header.
  void beginTurn() {
    if (Depth++ == 0)
      exchange();
  }
  void endTurn() {
    if (--Depth == 0)
      exchange();
  }

  bool isEmpty() const { return Exchanges.empty(); }

private:
  std::vector<std::function<void()>> Exchanges;
  unsigned Depth = 0;

  void exchange() {
    for (const auto &Each : Exchanges)
      Each();
  }
};

} // namespace warpfold
