// With debug info, an assert stops a stock build at ptxas.
// UNSUPPORTED: llvm22+
// RUN: not %cuda -O0 -g --offload-device-only -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: %cuda %wf -O0 -g --offload-device-only -Rpass=warpfold -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=RENAMED
// ASSERT: Parsing error near '.'
// RENAMED: renamed '__PRETTY_FUNCTION__._Z5checki', which PTX cannot spell [WF259]

#include <cassert>

__global__ void check(int n) { assert(n > 0); }
