// Without -fplugin, a dynamic_cast that a kernel reaches is an error with its line, unless it may be optimised away.
// From clang 22 on, -fpass-plugin loads the front-end part too.
// UNSUPPORTED: llvm22+
// RUN: not %cuda_ir -fpass-plugin=%plugin -O0 -g -DREACHED=1 %s 2>&1 | FileCheck %s --check-prefix=LINE
// RUN: not %cuda_ir -fpass-plugin=%plugin -O3 -gline-tables-only -DREACHED=1 %s 2>&1 | FileCheck %s --check-prefix=LINE
// RUN: not %cuda_ir -fpass-plugin=%plugin -O3 -DREACHED=1 %s 2>&1 | FileCheck %s --check-prefix=FUNCTION
// RUN: %cuda -fpass-plugin=%plugin -O3 -DREACHED=0 --offload-device-only -c %s -o %t.cubin 2>&1 | count 0
// RUN: %cuda_ir -fpass-plugin=%plugin -O3 -DREACHED=0 -DEXPORTED -fgpu-rdc -Werror -Rpass-missed=warpfold %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=UNREACHED,NAMED
// RUN: %cuda -fpass-plugin=%plugin -O3 -DREACHED=1 --offload-device-only -fgpu-rdc --offload-new-driver -foffload-lto \
// RUN:   -Werror -c %s -o %t.o -Rpass-missed=warpfold 2>&1 | FileCheck %s --check-prefix=UNREACHED

struct Base {
  __device__ virtual void method() {}
};
struct Derived : Base {};

// FUNCTION: dynamic-cast.cu:[[@LINE+1]]:{{[0-9]+}}: error: dynamic_cast in 'is_derived(Base*)' {{.*}}-gline-tables-only{{.*}} [WF257]
inline __device__ bool is_derived(Base *base) {
  // LINE: dynamic-cast.cu:[[@LINE+1]]:{{[0-9]+}}: error: dynamic_cast in 'is_derived(Base*)' needs -fplugin{{.*}} [WF257]
  return dynamic_cast<Derived *>(base);
}

__global__ void kernel(Base *base, void **out) {
  bool reached = REACHED;
  if (reached && is_derived(base))
    *out = dynamic_cast<void *>(base);
}

#ifdef EXPORTED
// UNREACHED: remark: dynamic_cast in 'is_derived(Base*)' {{.*}} [WF258]
// NAMED: call {{.*}}@__warpfold_dynamic_cast_needs_fplugin(
__device__ bool exported(Base *base) { return is_derived(base); }
#endif
