// Parameters whose classes have copy constructors or destructors of their own.
#pragma once
#include "both.h"

struct Token {
  int *released;
  BOTH explicit Token(int *counter) : released(counter) {}
  BOTH Token(Token &&from) : released(from.released) { from.released = nullptr; }
  BOTH ~Token() {
    if (released)
      ++*released;
  }
};
struct Holder {
  Token held;
  BOTH explicit Holder(Token token) : held(static_cast<Token &&>(token)) {}
};
struct Anchored {
  const Anchored *self = this;
  Anchored() = default;
  BOTH Anchored(const Anchored &) {}
};
struct Plain {
  int value;
};

BOTH void drop(Token) {}
BOTH void consume(Token token, int depth) {
  if (depth > 0)
    drop(static_cast<Token &&>(token));
}
BOTH inline int in_place(Anchored anchored, Plain plain) { return anchored.self == &anchored ? ++plain.value : 0; }

// Two tokens are released, and the plain argument is a copy: 2 + 10 * 4 + 100 * 3.
constexpr int want = 342;
BOTH inline int pass_around(int depth) {
  int released = 0;
  consume(Token(&released), depth);
  {
    Holder holder{Token(&released)};
  }
  const Anchored anchored;
  Plain plain{3};
  const int next = in_place(anchored, plain);
  return released + 10 * next + 100 * plain.value;
}
