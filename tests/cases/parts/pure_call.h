// A constructor that reaches a pure virtual method.
#pragma once
#include "both.h"

struct Shape {
  double cached;
  BOTH Shape() : cached(measure()) {}
  BOTH double measure() const { return area(2); }
  BOTH virtual double area(int scale) const = 0;
};
struct Square : Shape {
  BOTH double area(int scale) const override { return scale * scale; }
};
