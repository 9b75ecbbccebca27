#include "shape.h"
#include <new>

struct Square : Shape {
  double side;
  __device__ explicit Square(double side) : side(side) {}
  __device__ double area() const override { return side * side; }
};

__device__ Shape *new_square(double side) { return new (malloc(sizeof(Square))) Square(side); }
