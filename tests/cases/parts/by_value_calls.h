// Non-trivial objects in each kind of call that one file can make. Each test sets a bit if it fails.
#pragma once
#include "by_value.h"
#include <functional>
#include <utility>

BOTH inline int keep(Token &token) { return Token(std::move(token)).released != nullptr; }

struct Sink {
  BOTH virtual int take(Token token, Plain plain) { return keep(token) + ++plain.value; }
  BOTH virtual Token relay(Token token) { return token; }
  BOTH int fixed(Token token, Plain plain) { return keep(token) + 10 * plain.value; }
};
struct Gauge {
  long unit = 100;
  BOTH virtual short place(char sign, Anchored first, Plain plain, Anchored second) const = 0;
};
struct Twofold : Gauge, Sink {
  BOTH int take(Token token, Plain) override { return keep(token) + unit; }
  BOTH short place(char sign, Anchored first, Plain plain, Anchored second) const override {
    return sign * ((first.self == &first) + (second.self == &second) + plain.value);
  }
};
struct Shared : virtual Sink {
  int own = 7;
  BOTH int take(Token token, Plain) override { return keep(token) + own; }
};
struct Heir : Holder {
  using Holder::Holder;
};

template <class T> BOTH int swallow(T object) { return keep(object); }
BOTH inline int pair(Token first, int between, Token second) { return keep(first) + between + keep(second); }
BOTH inline int listed(Token token, int count, ...) { return keep(token) + count; }
[[gnu::pure]] BOTH inline int is_home(Anchored anchored) { return anchored.self == &anchored; }

BOTH int odd(Token token, int depth);
BOTH int even(Token token, int depth) { return depth ? 1 + odd(std::move(token), depth - 1) : keep(token); }
BOTH int odd(Token token, int depth) { return 2 * even(std::move(token), depth); }

// Each level's object is its own, and the callee sees what is written through an alias.
struct Level {
  int value, *alias = &value;
  BOTH Level(int value) : value(value) {}
  BOTH Level(const Level &other) : value(other.value) {}
};
BOTH int climb(Level level, const Level *outer) {
  const int below = level.value > 0 ? climb(level.value - 1, &level) : 0;
  *level.alias += outer ? outer->value : 5;
  return 10 * below + level.value;
}

template <class T> BOTH T unknown(T value) {
  volatile T copy = value;
  return copy;
}

BOTH inline int failed_calls(int depth) {
  int released = 0, failures = 0, bit = 1;
  const auto token = [&] { return Token(&released); };
  const auto expect = [&](int got, int wanted, int tokens) {
    failures |= got == wanted && released == tokens ? 0 : bit;
    bit *= 2, released = 0;
  };
  // The caller destroys an argument at the end of the full expression.
#define EXPECT(call, wanted, tokens)                                                                                   \
  {                                                                                                                    \
    const int got = call;                                                                                              \
    expect(got, wanted, tokens);                                                                                       \
  }
  Sink sink;
  Twofold twofold;
  Shared shared;
  Plain plain{3};
  EXPECT(hidden(&sink)->take(token(), plain), 5, 1)
  EXPECT(plain.value, 3, 0)
  EXPECT(sink.take(token(), plain), 5, 1)
  EXPECT(hidden<Sink>(&twofold)->take(token(), plain), 101, 1)
  EXPECT(hidden<Sink>(&shared)->take(token(), plain), 8, 1)
  EXPECT(hidden(&sink)->relay(token()).released == &released, 1, 1)
  EXPECT(hidden<Gauge>(&twofold)->place(-1, Anchored(), plain, Anchored()), -5, 0)

  int (Sink::*const members[])(Token, Plain) = {&Sink::take, &Sink::fixed};
  EXPECT((twofold.*members[unknown(0)])(token(), plain), 101, 1)
  EXPECT((twofold.*members[unknown(1)])(token(), plain), 31, 1)

  int (*const functions[])(Token) = {swallow<Token>, [](Token given) { return 2 * keep(given); }};
  EXPECT(functions[unknown(0)](token()), 1, 1)
  EXPECT(functions[unknown(1)](token()), 2, 1)
  EXPECT(unknown(&pair)(token(), 4, token()), 6, 2)
  EXPECT(unknown(&is_home)(Anchored()), 1, 0)
  EXPECT(listed(token(), 2, 1.5, 3), 3, 1)
  EXPECT(unknown(&listed)(token(), 1, 7), 2, 1)

  EXPECT(Heir(token()).held.released == &released, 1, 1)
  EXPECT(even(token(), depth), 7, 1)
  EXPECT(climb(depth, nullptr), 137, 0)
#ifndef __CUDACC__
  const std::function<int(Token)> wrapped[] = {swallow<Token>, [&](Token given) { return keep(given) + depth; }};
  EXPECT(wrapped[unknown(0)](token()), 1, 1)
  EXPECT(wrapped[unknown(1)](token()), 3, 1)
#endif
  return failures;
}
