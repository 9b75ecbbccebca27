// Every kind of dynamic_cast. `casts` returns the line of the first wrong result, or 0.
#pragma once
#include "both.h"
#include "expect.h"
#include <utility>

#define ROOT(name)                                                                                                     \
  struct name {                                                                                                        \
    int in_##name = 1;                                                                                                 \
    BOTH virtual ~name() {}                                                                                            \
  }

#pragma omp begin declare target
ROOT(A);
ROOT(B);
struct Plain {
  long plain = 5;
};
struct Empty {};
struct Single : A {};
struct Last final : Single {};
struct Both : Empty, A, Plain, B {};

BOTH inline int down_and_across() {
  Single single;
  Last last;
  Both both;
  EXPECT(dynamic_cast<Single *>(hidden<A>(&single)) == &single);
  EXPECT(dynamic_cast<const volatile Single *>(hidden<const A>(&last)) == &last);
  EXPECT(dynamic_cast<Last *>(hidden<A>(&last)) == &last);
  EXPECT(!dynamic_cast<Last *>(hidden<A>(&single)));
  EXPECT(!dynamic_cast<Single *>(hidden<A>(&both)));
  EXPECT(!dynamic_cast<Single *>(hidden<A>(nullptr)));
  EXPECT(dynamic_cast<Both *>(hidden<B>(&both)) == &both);
  EXPECT(dynamic_cast<A *>(hidden<B>(&both)) == &both);
  EXPECT(dynamic_cast<B *>(hidden<A>(&both)) == &both);
  EXPECT(dynamic_cast<Plain *>(hidden<B>(&both))->plain == 5);
  EXPECT(dynamic_cast<Empty *>(hidden<B>(&both)) == &both);
  EXPECT(dynamic_cast<void *>(hidden<B>(&both)) == &both);
  EXPECT(!dynamic_cast<const void *>(hidden<B>(nullptr)));
  EXPECT(&dynamic_cast<Both &>(*hidden<B>(&both)) == &both);
  Both &&moved = dynamic_cast<Both &&>(std::move(*hidden<B>(&both)));
  EXPECT(&moved == &both);
  EXPECT(dynamic_cast<B &&>(static_cast<A &&>(Both())).in_B == 1);
  EXPECT(dynamic_cast<Both *>(dynamic_cast<A *>(hidden<B>(&both))) == &both);
  int evaluations = 0;
  EXPECT(dynamic_cast<Both *>((++evaluations, hidden<B>(&both))) && evaluations == 1);
  return 0;
}

struct Left : A {};
struct Right : A {};
struct Repeated : Left, Right, B {};
struct FirstSingle : Single {};
struct SecondSingle : Single {};
struct TwoSingles final : FirstSingle, SecondSingle {};

BOTH inline int repeated() {
  Repeated it;
  A *left = hidden<A>(static_cast<Left *>(&it)), *right = hidden<A>(static_cast<Right *>(&it));
  EXPECT(dynamic_cast<Repeated *>(left) == &it && dynamic_cast<Repeated *>(right) == &it);
  EXPECT(dynamic_cast<Right *>(left) == &it && dynamic_cast<Left *>(right) == &it);
  EXPECT(!dynamic_cast<A *>(hidden<B>(&it)));
  TwoSingles two;
  Single *second = static_cast<SecondSingle *>(&two);
  EXPECT(dynamic_cast<Single *>(hidden<A>(second)) == second);
  EXPECT(dynamic_cast<TwoSingles *>(hidden<A>(second)) == &two);
  return 0;
}

struct Holder : virtual A {
  int held = 2;
};
struct Up : Holder {};
struct Down : Holder {};
struct Diamond : B, Up, Down {};
struct Secret : private virtual A {};
struct Revealed : Secret, virtual A {};

BOTH inline int virtual_bases() {
  Diamond it;
  A *a = hidden<A>(&it);
  EXPECT(dynamic_cast<Diamond *>(a) == &it && dynamic_cast<Down *>(a) == &it && dynamic_cast<B *>(a) == &it);
  EXPECT(!dynamic_cast<Holder *>(a));
  EXPECT(dynamic_cast<A *>(hidden<B>(&it)) == a && dynamic_cast<void *>(a) == &it);
  Revealed revealed;
  EXPECT(dynamic_cast<Revealed *>(hidden<A>(&revealed)) == &revealed);
  EXPECT(dynamic_cast<Secret *>(hidden<A>(&revealed)) == &revealed);
  return 0;
}

struct Private : private Single, B {
  BOTH A *a() { return this; }
  BOTH Single *single() { return this; }
};
struct Protected : Left, protected Right {
  BOTH A *right() { return static_cast<Right *>(this); }
};

BOTH inline int access() {
  Private it;
  EXPECT(!dynamic_cast<Private *>(hidden(it.a())) && !dynamic_cast<B *>(hidden(it.a())));
  EXPECT(dynamic_cast<Single *>(hidden(it.a())) == it.single());
  EXPECT(!dynamic_cast<Single *>(hidden<B>(&it)) && dynamic_cast<void *>(hidden(it.a())) == &it);
  Protected other;
  EXPECT(!dynamic_cast<Protected *>(hidden(other.right())) && !dynamic_cast<Left *>(hidden(other.right())));
  EXPECT(dynamic_cast<Protected *>(hidden<A>(static_cast<Left *>(&other))) == &other);
  return 0;
}

struct Building : virtual Holder, B {
  int *wrong;
  BOTH explicit Building(int *wrong) : wrong(wrong) { *wrong += look(); }
  BOTH ~Building() { *wrong += look(); }
  BOTH int look();
};
struct Whole : Revealed, Building {
  long padding[3];
  BOTH explicit Whole(int *wrong) : Building(wrong) {}
};
BOTH inline int Building::look() {
  A *a = hidden<A>(this);
  EXPECT(dynamic_cast<Building *>(a) == this && dynamic_cast<Holder *>(a) == this && dynamic_cast<B *>(a) == this);
  EXPECT(dynamic_cast<void *>(a) == this && dynamic_cast<A *>(hidden<B>(this)) == a);
  EXPECT(!dynamic_cast<Whole *>(a) && !dynamic_cast<Revealed *>(a));
  return 0;
}

BOTH inline int construction() {
  int wrong = 0;
  {
    Whole whole(&wrong);
    EXPECT(dynamic_cast<Whole *>(hidden<A>(&whole)) == &whole);
  }
  return wrong;
}

namespace {
struct Unnamed : A {};
} // namespace
template <class T> struct Box : A {};
template <class T> BOTH bool is(A *a) { return dynamic_cast<T *>(hidden(a)); }
template <class T> struct Defaults {
  A *a;
  T *found = dynamic_cast<T *>(a);
  BOTH static A *none(A *a = dynamic_cast<A *>(static_cast<B *>(nullptr))) { return a; }
};

static BOTH int templates_and_local_classes() {
  Unnamed unnamed;
  Box<int> box;
  EXPECT(is<Unnamed>(&unnamed) && !is<Unnamed>(&box) && is<Box<int>>(&box) && !is<Box<long>>(&box));
  const auto first = [] {};
  const auto second = [](auto *a) { return dynamic_cast<Box<decltype(first)> *>(a) != nullptr; };
  Box<decltype(second)> of_second;
  Box<decltype(first)> of_first;
  EXPECT(second(hidden<A>(&of_first)) && !second(hidden<A>(&of_second)) && is<decltype(of_second)>(&of_second));
  struct Local : A {};
  Local outer;
  {
    struct Local : A {};
    Local inner;
    EXPECT(is<Local>(&inner) && !is<Local>(&outer) && is<decltype(outer)>(&outer));
  }
  EXPECT(Defaults<Box<int>>{hidden<A>(&box)}.found == &box && !Defaults<Box<int>>::none());
  return 0;
}

static BOTH int casts() {
  return down_and_across() ?: repeated() ?: virtual_bases() ?: access() ?: construction() ?: templates_and_local_classes();
}
#pragma omp end declare target
