#!/bin/bash
# Builds the parts named, each "programs" or an LLVM major. By default: the programs and a plugin for each LLVM found.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

has cargo || die "cargo not found: run 'make setup', or install Rust"

parts=("$@")
if (($# == 0)); then
  for major in "${supported_llvm[@]}"; do
    if can_build_for "$major"; then parts+=("$major"); fi
  done
  ((${#parts[@]})) || die "no clang with its own and LLVM's headers found (${supported_llvm[*]}): run 'make setup'"
  parts+=(programs)
fi

for part in "${parts[@]}"; do
  if [[ $part == programs ]]; then
    echo "Building the programs"
    cargo build --release --locked --workspace --exclude warpfold
  else
    [[ " ${supported_llvm[*]} " == *" $part "* ]] || die "LLVM $part is not one of ${supported_llvm[*]}"
    can_build_for "$part" || die "the plugin for LLVM $part needs clang-$part, libclang-$part-dev and llvm-$part-dev"
    echo "Building the plugin for LLVM $part"
    cargo build --release --locked -p warpfold --no-default-features --features "llvm$part" \
      --target-dir "$(target_for "$part")"
  fi
done
