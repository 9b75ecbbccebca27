// A definition in another file, built without the plugin, wins over the supplied one.
// warpfold-check: flags -fgpu-rdc --offload-new-driver
// warpfold-check: stock-source parts/own_handler.cu
// warpfold-check: expect-failure
// warpfold-check: expect-output "the host saw the launch fail"
// warpfold-check: expect-output "the program's own handler ran"
#include "pure_virtual_call.cu"
