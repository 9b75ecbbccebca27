#!/usr/bin/env python3
"""Measures what the plugin adds to a compile: how its passes' own time grows with a program, and whole compiles."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from build import HERE, LLVM, PLUGIN, locate, offload_compiler
from common import BenchError, Results, run
from growing import DIMENSIONS
from table import markdown

FORMAT = "warpfold-compile-time 1"
SIDES = ("device", "host")
WHOLE = "whole"
# A row of -time-passes ends in the CPU time, the wall time and the name:
#    0.0120 ( 40.0%)   0.0121 ( 39.8%)  warpfold-reduce
TIMER_ROW = re.compile(r"([\d.]+) \( *[\d.]+%\) +[\d.]+ \( *[\d.]+%\) +(warpfold\S*)", re.IGNORECASE)


@dataclass
class Bench:
    compiler: list[str]
    plugin: Path
    rounds: int
    folder: Path

    def source(self, dimension: str, size: int) -> Path:
        path = self.folder / f"{dimension}{size}.cpp"
        text = DIMENSIONS[dimension](size)
        # An untouched file keeps its modules valid.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        return path

    def module(self, source: Path, side: str) -> Path:
        """The IR that clang hands to the plugin."""
        path = source.with_suffix(f".{side}.bc")
        if not path.exists() or path.stat().st_mtime < source.stat().st_mtime:
            unoptimised = ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
            run([*self.compiler, f"--offload-{side}-only", *unoptimised, source, "-o", path])
        return path

    def pass_seconds(self, module: Path) -> dict[str, float]:
        """The CPU time that LLVM's own timers give each of the plugin's passes."""
        opt = [locate("llvm", LLVM) / "bin/opt", f"-load-pass-plugin={self.plugin}", "-passes=warpfold"]
        quiet = ["-disable-verify", "-warpfold-verify-each=false", "-disable-output"]
        report = run([*opt, *quiet, "-time-passes", "-info-output-file=-", module])
        seconds: dict[str, float] = {}
        for time, name in TIMER_ROW.findall(report):
            seconds[name] = seconds.get(name, 0) + float(time)
        if not seconds:
            raise BenchError(f"-time-passes names no pass of the plugin:\n{report}")
        return seconds

    def growth(self, dimension: str, size: int) -> Results:
        source = self.source(dimension, size)
        passes = {}
        for side in SIDES:
            module = self.module(source, side)
            rounds = [self.pass_seconds(module) for _ in range(self.rounds)]
            passes[side] = min(rounds, key=lambda seconds: sum(seconds.values()))
        seconds = {side: sum(passes[side].values()) for side in SIDES}
        return {"dimension": dimension, "size": size, "seconds": seconds, "passes": passes}

    def whole_compile(self, source: Path) -> Results:
        flags = {"stock": [], "plugin": [f"-fpass-plugin={self.plugin}"]}
        costs: dict[str, list[tuple[float, int]]] = {build: [] for build in flags}
        for _ in range(self.rounds):
            for build, samples in costs.items():
                samples.append(cost([*self.compiler, *flags[build], "-c", source, "-o", self.folder / "out.o"]))
        return {
            "source": source.name,
            "seconds": {build: min(time for time, _ in samples) for build, samples in costs.items()},
            "peak_kib": {build: min(memory for _, memory in samples) for build, samples in costs.items()},
        }

    def measure(self, only: list[str], sizes: list[int]) -> Results:
        growth = [self.growth(dimension, size) for dimension in DIMENSIONS if dimension in only for size in sizes]
        sources = []
        if WHOLE in only:
            sources = [HERE / "workloads_omp.cpp", HERE / "untuned_omp.cpp"]
            sources += [self.source("sites", count) for count in (1, 20)]
        return {
            "format": FORMAT,
            "growth": growth,
            "passes": [{"sites": r["size"], "seconds": r["seconds"]} for r in growth if r["dimension"] == "sites"],
            "compiles": [self.whole_compile(source) for source in sources],
        }


def cost(command: list[object]) -> tuple[float, int]:
    """The CPU seconds of a command with its children, and the peak memory of the largest, in KiB."""
    process = subprocess.Popen([str(word) for word in command])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchError(f"{' '.join(map(str, command))} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def growth_table(results: list[Results]) -> str:
    """Growth is the time for a unit over that at the dimension's least size, so linear time gives 1 or less."""
    rows = []
    least: dict[str, float] = {}
    for row in results:
        total = sum(row["seconds"].values())
        unit = total / row["size"]
        base = least.setdefault(row["dimension"], unit)
        passes: dict[str, float] = {}
        for side in SIDES:
            for name, seconds in row["passes"][side].items():
                passes[name] = passes.get(name, 0) + seconds
        costliest = max(passes, key=passes.__getitem__)
        rows.append(
            [row["dimension"], f"{row['size']:,}", *(f"{row['seconds'][side] * 1e3:,.1f}" for side in SIDES)]
            + [f"{unit * 1e3:.3f}", f"{unit / base:.2f}", f"{costliest} {passes[costliest] / total:.0%}"]
        )
    return markdown(["dimension", "size", "device ms", "host ms", "ms a unit", "growth", "costliest pass"], rows)


def compile_table(results: list[Results]) -> str:
    rows = []
    for row in results:
        time, memory = row["seconds"], row["peak_kib"]
        rows.append(
            [row["source"], f"{time['stock']:.2f}", f"{time['plugin']:.2f}", f"{time['plugin'] / time['stock']:.2f}"]
            + [str(memory["stock"] // 1024), str(memory["plugin"] // 1024), f"{memory['plugin'] / memory['stock']:.2f}"]
        )
    return markdown(["source", "stock s", "plugin s", "ratio", "stock MiB", "plugin MiB", "ratio"], rows)


def main() -> None:
    parts = [*DIMENSIONS, WHOLE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=parts, default=parts, metavar="PART", help=f"any of: {', '.join(parts)}"
    )
    parser.add_argument("--sizes", "--sites", type=int, nargs="+", default=[200, 2000], help="default: 200 2000")
    parser.add_argument("--rounds", type=int, default=3, help="the least of this many runs counts (default: 3)")
    parser.add_argument("--plugin", type=Path, default=PLUGIN, help="measure this build of the plugin")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the sources and their IR here, and reuse them"
    )
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.sizes) < 1:
        parser.error("--rounds and --sizes must be at least 1")
    plugin = arguments.plugin.resolve()
    compiler = offload_compiler("sm_90", plugin)
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(compiler, plugin, arguments.rounds, folder)
        results = bench.measure(arguments.only, sorted(set(arguments.sizes)))
    if results["growth"]:
        print(growth_table(results["growth"]))
    if results["compiles"]:
        print(compile_table(results["compiles"]))
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
