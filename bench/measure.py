"""Compiles the CUB programs with the GPU host's nvcc, then runs every program and gathers the results."""

from __future__ import annotations

import json
import os
import re
import shutil
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import FORMAT, SUITES, BenchError, Results, run, run_all, suites_of

# Less than a byte for each launch, where the smallest block that malloc hands out is 32.
HEAP_NOISE = 64 * 1024
# A stock build takes most of a minute, and is many times slower than any noise.
RUN_ONCE = ("stock", "lto")
OPTIONAL = ["kernels", "memory", "virtual"]

Key = tuple[str, str, int]


def parse(output: str) -> Iterator[tuple[str, int, str, float]]:
    """Each (workload, n, "wall_us" or "kernel_us", time) of a program's output. A wrong answer is an error."""
    if wrong := [line for line in output.splitlines() if "WRONG" in line]:
        raise BenchError("wrong answer: " + ", ".join(" ".join(line.split()[:2]) for line in wrong))
    name, n = "", 0
    for words in map(str.split, output.splitlines()):
        if len(words) == 4 and words[3] == "ok":
            name, n = words[0], int(words[1])
            yield name, n, "wall_us", float(words[2])
        elif name and len(words) == 2 and words[0] == "kernel_us":
            yield name, n, "kernel_us", float(words[1])
    if not name:
        raise BenchError("no results")


def find_nvcc() -> Path:
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
    if not nvcc:
        raise BenchError("nvcc is not on PATH; it is needed for CUB and for the kernel-alone times")
    return Path(nvcc).resolve()


def tracer_command(nvcc: Path, folder: Path) -> list[object]:
    toolkit = nvcc.parents[1]
    for prefix in (toolkit, toolkit / "extras/CUPTI", *toolkit.glob("targets/*")):
        for library in prefix.glob("lib*/libcupti.so"):
            return [
                *(nvcc, "-O2", "-std=c++17", "--shared", "--cudart=none", "-Xcompiler=-fPIC", f"-I{prefix}/include"),
                *(folder / "kernel_times.cpp", f"-L{library.parent}", f"-Xlinker=-rpath={library.parent}"),
                *("-lcupti", "-ldl", "-o", folder / "kernel_times.so"),
            ]
    raise BenchError(f"no CUPTI in {toolkit}: install it, or pass '--skip kernels'")


def compile_here(folder: Path, arch: str, cub: bool, kernels: bool) -> str | None:
    """Returns nvcc's version, if it was needed."""
    if not cub and not kernels:
        return None
    nvcc = find_nvcc()
    commands = [tracer_command(nvcc, folder)] if kernels else []
    for program in (folder / f"{suite}_cub" for suite in SUITES if cub):
        commands.append([nvcc, "-O3", "-std=c++17", f"-arch={arch}", program.with_suffix(".cu"), "-o", program])
    run_all(commands)
    version = re.search(r"release ([\d.]+)", run([nvcc, "--version"]))
    return version[1] if version else "unknown"


def check_memory(folder: Path, environment: dict[str, str], failures: list[str]) -> list[dict[str, Any]]:
    rows = []
    for name, launches, device, heap, _ in map(str.split, run([folder / "memory_use"], environment).splitlines()[1:]):
        rows.append({"name": name, "launches": int(launches), "device_bytes": int(device), "heap_bytes": int(heap)})
        if int(device) > 0 or int(heap) > HEAP_NOISE:
            failures.append(f"memory grew in '{name}'")
    return rows


def time_virtual_calls(folder: Path, builds: list[str], environment: dict[str, str]) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for build in ("stock", "plugin"):
        for line in run([folder / f"virtual_{build}"], environment).splitlines()[1:] if build in builds else []:
            workload, *classes, virtual, switch, _ = line.split()
            name = f"{workload}, {' '.join(classes)}"
            rows.setdefault(name, {"name": name, "kernel_us": {}})["kernel_us"] |= {
                build: float(virtual),
                "switch": float(switch),
            }
    return list(rows.values())


def time_host_objects(folder: Path, environment: dict[str, str]) -> list[dict[str, Any]]:
    lines = map(str.split, run([folder / "host_objects"], environment).splitlines())
    return [
        {"name": f"{workload}, {' '.join(file)}", "wall_us": {"host": float(host), "device": float(device)}}
        for workload, *file, host, device in lines
    ]


def measure(folder: Path, builds: list[str], rounds: int, skip: list[str]) -> Results:
    kernels = "kernels" not in skip
    try:
        built = json.loads((folder / "build.json").read_text())
    except (OSError, ValueError) as error:
        raise BenchError(f"{folder} was not made by 'run.py build': {error}") from error
    if built.get("format") != FORMAT:
        raise BenchError(f"{folder} was made by another version of 'run.py build'")
    try:
        gpu = run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]).splitlines()[0]
    except BenchError as error:
        raise BenchError(
            f"no GPU here: copy {folder} to a GPU host and run 'python3 run.py measure .' in it"
        ) from error
    nvcc = compile_here(folder, built["arch"], "cub" in builds, kernels)
    libraries = os.pathsep.join(filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")]))
    environment = {"OMP_TARGET_OFFLOAD": "mandatory", "LD_LIBRARY_PATH": libraries}
    # Through the library path, since LD_PRELOAD cannot hold a path with spaces.
    traced = {**environment, "LD_PRELOAD": "kernel_times.so", "LD_LIBRARY_PATH": f"{libraries}{os.pathsep}{folder}"}

    # Builds take turns, so that drift in the machine affects them alike. Tracing slows launches, so it has its own run.
    runs = [(name, "wall_us") for turn in range(rounds) for name in builds if turn == 0 or name not in RUN_ONCE]
    runs += [(name, "kernel_us") for name in builds if kernels and name not in RUN_ONCE]
    samples: dict[Key, dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    failures = []
    for name, wanted in runs:
        for suite in suites_of(name):
            print(f"running {suite}_{name}" + (" traced" if wanted == "kernel_us" else ""), file=sys.stderr)
            try:
                output = run([folder / f"{suite}_{name}"], traced if wanted == "kernel_us" else environment)
                for workload, n, metric, time in parse(output):
                    if metric == wanted:
                        samples[suite, workload, n][metric][name].append(time)
            except BenchError as error:
                failures.append(f"{suite}_{name}: {error}")

    workloads = [
        {"suite": suite, "name": workload, "n": n, "samples": metrics}
        | {metric: {name: statistics.median(times) for name, times in by.items()} for metric, by in metrics.items()}
        for (suite, workload, n), metrics in samples.items()
    ]
    usage, virtual, host_objects = [], [], []
    try:
        if "virtual" not in skip:
            virtual = time_virtual_calls(folder, builds, environment)
        if "virtual" not in skip and "plugin" in builds:
            host_objects = time_host_objects(folder, environment)
        if "memory" not in skip and "plugin" in builds:
            usage = check_memory(folder, environment, failures)
    except BenchError as error:
        failures.append(str(error))
    name, _, driver = gpu.partition(", ")
    machine = {"gpu": name, "driver": driver, "clang": built["clang"], "nvcc": nvcc}
    return {
        "format": FORMAT,
        "machine": machine,
        "workloads": workloads,
        "virtual_calls": virtual,
        "host_objects": host_objects,
        "memory": usage,
        "failures": failures,
    }
