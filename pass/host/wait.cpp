// Keeps CUDA's default way of waiting for the GPU, which is to poll.
//
// libomptarget makes the host sleep instead if it is the one to activate a device's primary context, and waking up
// takes longer than a short kernel runs. So the context is activated just before, and let go once libomptarget holds
// it. Its flags belong to every library in the process, and are never set here.
//
// Each file with a launch that polls has its own copy. All but the first find the contexts active.

#include "offload.h"

// The compute capabilities that the file has code for, such as 90, and then 0. The pass defines it.
extern "C" const u8 __warpfold_capabilities[];

namespace {

struct {
  int (*Init)(u32);
  int (*DeviceCount)(int *);
  int (*DeviceGet)(int *, int);
  int (*DeviceAttribute)(int *, int, int);
  int (*State)(int, u32 *, int *);
  int (*Retain)(void **, int);
  int (*Release)(int);
} Cuda;

bool HoldsRuntime;
// A bit for each device ordinal.
u64 HeldContexts;

bool isSetTo(const char *Name, const char *Value) {
  const char *Found = getenv(Name);
  return Found && !strcasecmp(Found, Value);
}

bool bindDriver() {
  void *Library = openDriver(0);
  return Library && bind(Cuda.Init, Library, "cuInit") && bind(Cuda.DeviceCount, Library, "cuDeviceGetCount") &&
         bind(Cuda.DeviceGet, Library, "cuDeviceGet") && bind(Cuda.DeviceAttribute, Library, "cuDeviceGetAttribute") &&
         bind(Cuda.State, Library, "cuDevicePrimaryCtxGetState") &&
         bind(Cuda.Retain, Library, "cuDevicePrimaryCtxRetain") &&
         bind(Cuda.Release, Library, "cuDevicePrimaryCtxRelease_v2");
}

// libomptarget activates every device that can run one of the images.
bool hasCodeFor(int Device) {
  int Major, Minor;
  if (Cuda.DeviceAttribute(&Major, DeviceMajor, Device) || Cuda.DeviceAttribute(&Minor, DeviceMinor, Device))
    return false;
  for (const u8 *Capability = __warpfold_capabilities; *Capability; Capability++)
    if (*Capability / 10 == Major && *Capability % 10 <= Minor)
      return true;
  return false;
}

BEFORE_REGISTRATION void holdContexts() {
  if (isSetTo("OMP_TARGET_OFFLOAD", "disabled") || isSetTo("OMP_WAIT_POLICY", "passive"))
    return;
  // This starts a profiler, which must be able to prepare the driver and to see the contexts being made.
  if ((HoldsRuntime = __tgt_rtl_init && __tgt_rtl_deinit))
    __tgt_rtl_init();
  int Count;
  if (!bindDriver() || Cuda.Init(0) || Cuda.DeviceCount(&Count))
    return;
  for (int Ordinal = 0; Ordinal < Count && Ordinal < MostDevices; Ordinal++) {
    int Device, IsActive;
    u32 Flags;
    void *Context;
    if (!Cuda.DeviceGet(&Device, Ordinal) && hasCodeFor(Device) && !Cuda.State(Device, &Flags, &IsActive) &&
        !IsActive && !Cuda.Retain(&Context, Device))
      HeldContexts |= u64(1) << Ordinal;
  }
}

AFTER_REGISTRATION void releaseContexts() {
  for (u64 Left = HeldContexts; Left; Left &= Left - 1)
    if (int Device; !Cuda.DeviceGet(&Device, __builtin_ctzll(Left)))
      Cuda.Release(Device);
  if (HoldsRuntime)
    __tgt_rtl_deinit();
}

} // namespace
