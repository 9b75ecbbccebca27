# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the source tree.
# shellcheck disable=SC2034 # The variables are for the scripts that source this file.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
cache=$(scripts/locate.sh cache)
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)

default_llvm=$(sed -n 's/^default = \["llvm\([0-9]*\)"\]$/\1/p' llvm/Cargo.toml)
tested_llvm=(16 19 22)
mapfile -t supported_llvm < <(sed -n 's/^llvm\([0-9]*\) = .*/\1/p' llvm/Cargo.toml)

die() {
  echo "error: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Whether LLVM N is here with its headers, clang's headers and the tools that the plugin's build needs.
can_build_for() {
  local prefix
  prefix=$(scripts/locate.sh llvm "$1" 2>/dev/null) &&
    [[ -f $prefix/include/llvm/IR/Module.h && -f $prefix/include/clang/Frontend/FrontendPluginRegistry.h ]] &&
    [[ -x $prefix/bin/clang && -x $prefix/bin/llvm-objcopy ]]
}

# The folder in which cargo builds the plugin for LLVM N.
target_for() {
  if [[ $1 == "$default_llvm" ]]; then echo "$target"; else echo "$target/llvm$1"; fi
}
