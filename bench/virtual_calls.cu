// A small virtual method of one of three classes, called in a loop, against a hand-written switch on the same data.
//
// Build it with and without the plugin, as docs/classes.md shows, and run both.
// Each line gives the median kernel times and their ratio. The exit status says whether the two ways agree.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

struct Step {
  __device__ virtual float apply(float x) const = 0;
};
struct Shift : Step {
  float a;
  __device__ explicit Shift(float a) : a(a) {}
  __device__ float apply(float x) const override { return x + a; }
};
struct Scale : Step {
  float a;
  __device__ explicit Scale(float a) : a(a) {}
  __device__ float apply(float x) const override { return x * a; }
};
struct Affine : Step {
  float a, b;
  __device__ Affine(float a, float b) : a(a), b(b) {}
  __device__ float apply(float x) const override { return x * a + b; }
};

struct alignas(8) Tagged {
  int kind;
  float a, b;
  __device__ float apply(float x) const {
    switch (kind) {
    case 0:
      return x + a;
    case 1:
      return x * a;
    default:
      return x * a + b;
    }
  }
};

constexpr int objectBytes = 16, objects = 1 << 22, threadsPerBlock = 256, rounds = 256, repeats = 21;
static_assert(sizeof(Affine) == objectBytes && sizeof(Tagged) == objectBytes);

// Objects change class every `run` places.
__global__ void make(char *storage, Step **steps, Tagged *tagged, Tagged **tags, int run) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, kind = i / run % 3;
  const float a = 1 - i % 7 / 1024.f, b = i % 5;
  void *at = storage + size_t(i) * objectBytes;
  if (kind == 0)
    steps[i] = new (at) Shift(a);
  else if (kind == 1)
    steps[i] = new (at) Scale(a);
  else
    steps[i] = new (at) Affine(a, b);
  tags[i] = new (tagged + i) Tagged{kind, a, b};
}

// Each thread applies its own object many times.
template <class T> __global__ void ownObject(T *const *all, int n, float *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const T *own = all[i];
  float x = i % 16;
  for (int round = 0; round < n; ++round)
    x = own->apply(x);
  out[i] = x;
}

// Every thread applies the same list of objects.
template <class T> __global__ void sharedList(T *const *all, int n, float *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % 16;
  for (int j = 0; j < n; ++j)
    x = all[j]->apply(x);
  out[i] = x;
}

// Each thread walks a list of its own, so neighbours meet different classes.
template <class T> __global__ void ownList(T *const *all, int n, float *out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % 16;
  for (int j = 0; j < n; ++j)
    x = all[(i + j) % 1024u]->apply(x);
  out[i] = x;
}

// A grid-stride loop that meets each object once.
template <class T> __global__ void stream(T *const *all, int n, float *out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = all[i]->apply(i % 16);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
    std::exit(2);
  }
}

template <class T> T *allocate() {
  T *data;
  check(cudaMalloc(&data, sizeof(T) * objects));
  return data;
}

struct Result {
  float microseconds;
  std::vector<float> values;
};

template <class T> Result measure(void (*kernel)(T *const *, int, float *), int blocks, T **all, int n, float *out) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaMemset(out, 0, sizeof(float) * objects));
  std::vector<float> times(repeats), values(objects);
  for (float &time : times) {
    check(cudaEventRecord(start));
    kernel<<<blocks, threadsPerBlock>>>(all, n, out);
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  check(cudaMemcpy(values.data(), out, sizeof(float) * objects, cudaMemcpyDeviceToHost));
  std::sort(times.begin(), times.end());
  return {times[repeats / 2] * 1000, values};
}

// The compiler may fuse the multiplication and the addition in one kernel and not in the other.
bool agrees(float left, float right) { return std::abs(left - right) <= 1e-3f * std::abs(right); }

int main() {
  struct Workload {
    const char *name;
    void (*virtualKernel)(Step *const *, int, float *);
    void (*switchKernel)(Tagged *const *, int, float *);
    int blocks, n;
  };
  const Workload workloads[] = {{"own_object", ownObject<Step>, ownObject<Tagged>, 4096, 4 * rounds},
                                {"shared_list", sharedList<Step>, sharedList<Tagged>, 4096, rounds},
                                {"own_list", ownList<Step>, ownList<Tagged>, 4096, rounds},
                                {"stream", stream<Step>, stream<Tagged>, 2048, objects}};
  char *storage = reinterpret_cast<char *>(allocate<Tagged>());
  Step **steps = allocate<Step *>();
  Tagged *tagged = allocate<Tagged>(), **tags = allocate<Tagged *>();
  float *out = allocate<float>();

  bool agree = true;
  std::printf("%-12s %-9s %12s %12s %6s\n", "workload", "classes", "virtual (us)", "switch (us)", "ratio");
  for (const int run : {1, 32}) {
    make<<<objects / threadsPerBlock, threadsPerBlock>>>(storage, steps, tagged, tags, run);
    for (const Workload &work : workloads) {
      const Result byVirtual = measure(work.virtualKernel, work.blocks, steps, work.n, out);
      const Result bySwitch = measure(work.switchKernel, work.blocks, tags, work.n, out);
      const bool same = std::equal(byVirtual.values.begin(), byVirtual.values.end(), bySwitch.values.begin(), agrees);
      std::printf("%-12s %-9s %12.1f %12.1f %6.2f%s\n", work.name, run == 1 ? "mixed" : "in runs",
                  byVirtual.microseconds, bySwitch.microseconds, byVirtual.microseconds / bySwitch.microseconds,
                  same ? "" : "  WRONG");
      agree &= same;
    }
  }
  return !agree;
}
