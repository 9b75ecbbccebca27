"""What the benchmark scripts share."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

FORMAT = "warpfold-bench 1"
BUILDS = ["stock", "lto", "plugin", "cub"]
TITLES = {"stock": "stock", "lto": "stock LTO", "plugin": "plugin", "cub": "CUB"}
# Each suite is SUITE_omp.cpp and SUITE_cub.cu.
SUITES = ["workloads", "untuned", "sections", "plain", "rows", "whole", "bins", "objects"]
# Stock clang cannot compile the sections or the bins, gets the objects wrong, and gives `whole` one block.
STOCK_SUITES = ["workloads", "untuned", "plain", "rows"]

Results = dict[str, Any]


class BenchError(Exception):
    """A failure that is reported to the user without a traceback."""


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> str:
    """The standard output of a command that must succeed."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words, check=False, capture_output=True, text=True, env={**os.environ, **(environment or {})}
        )
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise BenchError(f"{' '.join(words)} ended with status {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def run_all(commands: Iterable[Sequence[object]]) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, commands))


def suites_of(build: str) -> list[str]:
    return SUITES if build in ("plugin", "cub") else STOCK_SUITES


def size_name(n: int) -> str:
    return f"2^{n.bit_length() - 1}" if n & (n - 1) == 0 else str(n)
