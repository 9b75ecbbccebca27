#!/bin/bash
# Runs the lit suite, or the tests named, against one LLVM release.
#   lit.sh [--llvm N] [LIT OPTIONS] [TEST...]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
major=19
if [[ ${1:-} == --llvm ]]; then
  major=${2:?give an LLVM major}
  shift 2
fi

tests=("$root/tests/lit")
for argument; do
  if [[ -e $argument ]]; then tests=(); fi
done

# One release's lit drives every release, so that RUN lines mean the same everywhere.
driver=$("$root/scripts/locate.sh" llvm 19)/build/utils/lit/lit.py
exec python3 "$driver" --succinct --verbose --no-progress-bar --param "llvm=$major" "$@" "${tests[@]}"
