#!/bin/bash
# Runs every test of a built tree, goes on after a failure, and ends with the totals.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

export WARPFOLD_VERIFY_EACH=1
log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0 skipped=0 broken=()

# Adds up the closing lines of cargo test, lit, and runners that print "N passed, N failed".
count() {
  awk '
    /^test result: / { passed += $4; failed += $6; skipped += $8 }
    /^[0-9]+ passed, [0-9]+ failed/ { passed += $1; failed += $3; skipped += $5 }
    /^  [A-Z][A-Za-z ]*: +[0-9]+ \([0-9.]+%\)$/ {
      if (/^  (Passed|Expectedly)/) passed += $(NF - 1)
      else if (/^  (Unsupported|Skipped|Excluded)/) skipped += $(NF - 1)
      else failed += $(NF - 1)
    }
    END { print passed + 0, failed + 0, skipped + 0 }' "$log"
}

step() {
  local name=$1 status=0 started=$SECONDS p f s
  shift
  echo "== $name"
  "$@" 2>&1 | tee "$log" || status=$?
  read -r p f s < <(count)
  # A step that died before its summary, or ran nothing, has failed too.
  if ((f == 0 && (status != 0 || p == 0))); then f=1; fi
  if ((f)); then broken+=("$name"); fi
  passed=$((passed + p)) failed=$((failed + f)) skipped=$((skipped + s))
  echo "== $name took $((SECONDS - started)) s"
}

step "Rust tests" cargo test --release --locked --workspace --no-fail-fast
for major in "${tested_llvm[@]}"; do
  step "lit on LLVM $major" scripts/lit.sh --llvm "$major"
done
step "cases" "$target/release/warpfold-check" suite --device cpu tests/cases tests/kernels
step "generated programs" "$target/release/warpfold-generate" --device cpu --shrink 1 0..40
step "installation" tests/install.sh

for name in "${broken[@]}"; do echo "FAILED: $name"; done
echo "total: $passed passed, $failed failed, $skipped skipped"
((failed == 0))
