#!/bin/bash
# Prints where a part of the toolchain is, for the build and the tests. Fails if it is missing.
#   locate.sh llvm N     the root of LLVM N
#   locate.sh openmp N   the folder of its OpenMP libraries
#   locate.sh cuda       the CUDA toolkit
#   locate.sh cache      where setup.sh keeps what it fetches
# The installed programs search in the same order (tools/toolchain).
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/warpfold

missing() {
  echo "$1 not found: run 'make setup'" >&2
  exit 1
}

llvm() {
  local config
  for config in "llvm-config-$1" llvm-config; do
    if [[ $("$config" --version 2>/dev/null) == "$1".* ]]; then
      "$config" --prefix
      return
    fi
  done
  missing "LLVM $1"
}

openmp() {
  local own dir
  own=$(llvm "$1")/lib
  for dir in "$own" "$cache/openmp-$1/usr/lib/llvm-$1/lib"; do
    if [[ -f $dir/clang/$1/include/omp.h ]]; then
      echo "$dir"
      return
    fi
  done
  missing "the OpenMP runtime of LLVM $1"
}

cuda() {
  local ptxas dir
  ptxas=$(command -v ptxas || true)
  for dir in "${WARPFOLD_CUDA:-}" "${CUDA_PATH:-}" "${CUDA_HOME:-}" "${ptxas%/bin/ptxas}" \
    /usr/local/cuda /opt/cuda /usr/lib/cuda "$cache/cuda"; do
    if [[ -n $dir && -d $dir/include && -d $dir/nvvm/libdevice && (-x $dir/bin/ptxas || -n $ptxas) ]]; then
      echo "$dir"
      return
    fi
  done
  missing "a CUDA toolkit"
}

case ${1:-} in
  llvm | openmp) "$1" "${2:?give an LLVM major}" ;;
  cuda) cuda ;;
  cache) echo "$cache" ;;
  *)
    echo "usage: locate.sh llvm N | openmp N | cuda | cache" >&2
    exit 2
    ;;
esac
