struct Shape {
  __device__ virtual double area() const { return 0; }
};

__device__ Shape *new_square(double side);
