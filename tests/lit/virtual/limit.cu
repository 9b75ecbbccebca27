// A call with many possible classes is left alone.
// RUN: %cuda_ir %wf -O1 -DCLASSES=8 -Rpass=warpfold %s 2>&1 >/dev/null | FileCheck %s --check-prefix=FEW
// RUN: %cuda_ir %wf -O1 -DCLASSES=9 -Rpass-missed=warpfold %s 2>&1 >/dev/null | FileCheck %s --check-prefix=MANY
// FEW: virtual call tests for {{.*}} [WF203]
// MANY: virtual call stays indirect: 9 vtables fit it, and the limit is 8 [WF205]

struct Base {
  __device__ virtual int get() const = 0;
};
template <int N>
struct Nth : Base {
  __device__ int get() const override { return N; }
};
template <int N>
__device__ Base *make(int n) {
  if constexpr (N > 1)
    if (n != N)
      return make<N - 1>(n);
  return new Nth<N>;
}
__global__ void create(Base **out, int n) { *out = make<CLASSES>(n); }
__global__ void use(const Base *base, int *out) { *out = base->get(); }
