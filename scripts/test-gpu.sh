#!/bin/bash
# Runs the cases of a built tree on this machine's GPU. With no GPU, each is reported as skipped.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

exec "$target/release/warpfold-check" suite --device gpu --skip-without-gpu tests/cases tests/kernels
