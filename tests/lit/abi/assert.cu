// With debug info, an assert stops a stock build at ptxas.
// UNSUPPORTED: llvm22+
// RUN: not %cuda -O0 -g --offload-device-only -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: %cuda %wf -O0 -g --offload-device-only -Rpass=warpfold -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=RENAMED
// RUN: not %cuda %wf -O0 -g --offload-device-only -Xclang -mllvm -Xclang -warpfold-repair-symbol-names=false \
// RUN:   -c %s -o %t.cubin 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: Parsing error near '.'
// RENAMED: renamed '__PRETTY_FUNCTION__._Z5checki', which PTX cannot spell [WF259]

#include <cassert>

__global__ void check(int n) { assert(n > 0); }
