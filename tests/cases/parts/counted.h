#pragma once

constexpr int N = 40;

// With a base class, clang allocates all of it for its pointers.
struct Tag {};
struct Counted : Tag {
  int before = 1;
  int *a, *b;
  int after = 2;
};

// These are built without the plugin.
void enter_whole(Counted &), exit_whole(Counted &), enter_a(Counted &), exit_a(Counted &);
