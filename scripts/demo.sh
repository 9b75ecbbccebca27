#!/bin/bash
# Builds one reduction with stock clang and with the plugin, and runs both: on the GPU, else on the emulator.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

source_file=examples/cmake-project/tally.cpp
compiler=clang++-$default_llvm
warpfold=$target/release/warpfold
work=$target/demo
mkdir -p "$work"

if nvidia-smi -L &>/dev/null; then
  device="the GPU" runner=(env OMP_TARGET_OFFLOAD=mandatory) options=()
else
  device="the emulator (no GPU found)" runner=("$target/release/warpfold-check" exec --) options=(--emulator)
fi
"$warpfold" flags "$compiler" --offload openmp --no-plugin "${options[@]}" >"$work/offload.rsp"

echo
echo "$source_file reduces over a class that points into itself. Running on $device."
echo
echo "== Stock $compiler -O2"
"$compiler" -O2 "$source_file" "@$work/offload.rsp" -o "$work/stock"
"${runner[@]}" "$work/stock" || echo "(exit status $?)"
echo
echo "== The same with the plugin"
"$warpfold" run -- "$compiler" -O2 -Rpass=warpfold-reduce -fno-caret-diagnostics "$source_file" "@$work/offload.rsp" \
  -o "$work/fixed"
"${runner[@]}" "$work/fixed"
