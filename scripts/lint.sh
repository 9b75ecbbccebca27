#!/bin/bash
# Checks the format and lints of every language in the tree.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

status=0
check() {
  echo "== $1"
  "${@:2}" || status=1
}

# The baseline workloads stay exactly as they were first measured.
mapfile -d '' cxx < <(git ls-files -z -- '*.c' '*.cpp' '*.cu' '*.h' '*.hpp' ':!:bench/workloads_*')
mapfile -d '' shell < <(git ls-files -z -- '*.sh' .ci/run)

check rustfmt cargo fmt --all --check
check clang-format clang-format-19 --dry-run --Werror "${cxx[@]}"
check shellcheck shellcheck --external-sources "${shell[@]}"
check "ruff check" "$cache/python/bin/ruff" check --quiet
check "ruff format" "$cache/python/bin/ruff" format --quiet --diff
check mypy "$cache/python/bin/mypy" --strict --no-error-summary bench scripts
check layers scripts/layers.py
# With the plugin, so that features are unified as in a plain "cargo build".
check "clippy: workspace" cargo clippy --quiet --release --locked --workspace --all-targets -- -D warnings
for major in "${tested_llvm[@]}"; do
  check "clippy: plugin for LLVM $major" cargo clippy --quiet --release --locked -p warpfold --no-default-features \
    --features "llvm$major" --target-dir "$(target_for "$major")" -- -D warnings
done
exit $status
