#!/usr/bin/env python3
"""Measures what the plugin adds to a compile: the passes' own time by number of sites, and whole compiles."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from build import FLAGS, HERE, LLVM, PLUGIN, locate, offload_compiler
from common import BenchError, run
from table import markdown

FORMAT = "warpfold-compile-time 1"
PRELUDE = """
struct Best { double value; long index; };
#pragma omp declare reduction(best : Best : omp_out = omp_in.value < omp_out.value ? omp_in : omp_out) \\
  initializer(omp_priv = Best{1e300, -1})
"""
# The generated sites take these forms in turn.
SITES = [
    """double s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s) is_device_ptr(x)
for (long i = 0; i < n; i++) s += x[i] * SITE;
return s;""",
    """Best b{1e300, -1};
#pragma omp target teams distribute parallel for reduction(best : b) is_device_ptr(x)
for (long i = 0; i < n; i++) if (x[i] + SITE < b.value) b = {x[i] + SITE, i};
return b.index;""",
    """int h[16] = {};
#pragma omp target teams distribute parallel for reduction(+ : h) is_device_ptr(x)
for (long i = 0; i < n; i++) h[int(x[i] + SITE) & 15]++;
return h[0];""",
    """#pragma omp target teams distribute is_device_ptr(x)
for (long r = 0; r < n; r++) {
  double s = 0;
#pragma omp parallel for reduction(+ : s)
  for (long c = 0; c < n; c++) s += x[r * n + c] * SITE;
  x[n * n + r] = s;
}
return 0;""",
]


def generate(sites: int, folder: Path) -> Path:
    bodies = (SITES[site % len(SITES)].replace("SITE", str(site + 2)) for site in range(sites))
    functions = (f"double site{site}(double *x, long n) {{\n{body}\n}}\n" for site, body in enumerate(bodies))
    source = folder / f"sites{sites}.cpp"
    source.write_text(PRELUDE + "".join(functions))
    return source


def pass_seconds(module: Path, report: Path) -> float:
    """The CPU time that LLVM's own timers give the plugin's passes."""
    opt = [locate("llvm", LLVM) / "bin/opt", f"-load-pass-plugin={PLUGIN}", "-passes=warpfold", "-disable-verify"]
    report.unlink(missing_ok=True)
    run([*opt, "-time-passes", f"-info-output-file={report}", "-disable-output", module])
    row = next(line for line in report.read_text().splitlines() if line.endswith("WarpfoldPass"))
    return float(re.findall(r"([\d.]+) \(", row)[-2])


def scaling(compiler: list[str], sites: int, rounds: int, folder: Path) -> dict[str, Any]:
    source, seconds = generate(sites, folder), {}
    for side in ("device", "host"):
        module = folder / f"{side}.bc"
        unoptimised = ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
        run([*compiler, f"--offload-{side}-only", *unoptimised, source, "-o", module])
        seconds[side] = min(pass_seconds(module, folder / "report") for _ in range(rounds))
    return {"sites": sites, "seconds": seconds}


def cost(command: list[object]) -> tuple[float, int]:
    """The CPU seconds of a command with its children, and the peak memory of the largest, in KiB."""
    process = subprocess.Popen([str(word) for word in command])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def whole_compile(compiler: list[str], source: Path, rounds: int, folder: Path) -> dict[str, Any]:
    costs: dict[str, list[tuple[float, int]]] = {"stock": [], "plugin": []}
    for _ in range(rounds):
        for build, samples in costs.items():
            samples.append(cost([*compiler, *FLAGS[build], "-c", source, "-o", folder / "out.o"]))
    return {
        "source": source.name,
        "seconds": {build: min(time for time, _ in samples) for build, samples in costs.items()},
        "peak_kib": {build: min(memory for _, memory in samples) for build, samples in costs.items()},
    }


def render(results: dict[str, Any]) -> str:
    passes = [
        [f"{row['sites']:,}", *(f"{row['seconds'][side] * 1e3:,.0f}" for side in ("device", "host"))]
        + [f"{sum(row['seconds'].values()) * 1e3 / row['sites']:.2f}"]
        for row in results["passes"]
    ]
    compiles = []
    for row in results["compiles"]:
        time, memory = row["seconds"], row["peak_kib"]
        compiles.append(
            [row["source"], f"{time['stock']:.2f}", f"{time['plugin']:.2f}", f"{time['plugin'] / time['stock']:.2f}"]
            + [str(memory["stock"] // 1024), str(memory["plugin"] // 1024), f"{memory['plugin'] / memory['stock']:.2f}"]
        )
    return (
        markdown(["sites", "device ms", "host ms", "ms a site"], passes)
        + "\n"
        + markdown(["source", "stock s", "plugin s", "ratio", "stock MiB", "plugin MiB", "ratio"], compiles)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, nargs="+", default=[100, 300, 1000])
    parser.add_argument("--rounds", type=int, default=3, help="the least of this many runs counts (default: 3)")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.sites) < 1:
        parser.error("--rounds and --sites must be at least 1")
    compiler = offload_compiler("sm_90")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = [HERE / "workloads_omp.cpp", HERE / "untuned_omp.cpp", generate(1, folder), generate(20, folder)]
        results = {
            "format": FORMAT,
            "passes": [scaling(compiler, sites, arguments.rounds, folder) for sites in arguments.sites],
            "compiles": [whole_compile(compiler, source, arguments.rounds, folder) for source in sources],
        }
    print(render(results))
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
