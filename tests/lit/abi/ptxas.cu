// Each of these stops a stock debug build, and builds with the plugin.
// RUN: not %cuda -O0 -g --offload-device-only -c %cases/abi_new_delete.cu -o %t.cubin 2>&1 | FileCheck %s --check-prefix=NEW
// RUN: %cuda %wf -O0 -g --offload-device-only -c %cases/abi_new_delete.cu -o %t.cubin
// NEW: Unresolved extern function '_Z{{nw|na|dl|da}}

// RUN: not %cuda -O0 -g --offload-device-only -fno-crash-diagnostics -c %cases/abi_local_static.cu -o %t.cubin 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STATIC
// RUN: %cuda %wf -O0 -g --offload-device-only -c %cases/abi_local_static.cu -o %t.cubin
// STATIC: {{Cannot select.*AtomicLoad|__dso_handle|__cxa_atexit}}

// RUN: %if !llvm22 %{ not %cuda -O0 -g --offload-device-only -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=ASSERT %}
// RUN: %cuda %wf -O0 -g --offload-device-only -Rpass=warpfold -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=RENAMED
// ASSERT: Parsing error near '.'
// RENAMED: renamed '__PRETTY_FUNCTION__._Z5checki', which ptxas rejects in debug info [WF259]

#include <cassert>

__global__ void check(int n) { assert(n > 0); }
