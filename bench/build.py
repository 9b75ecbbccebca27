"""Compiles clang's programs, and gathers what the GPU host needs to finish and run the benchmarks."""

from __future__ import annotations

import json
import os
import re
import shutil
from pathlib import Path

from common import FORMAT, SUITES, BenchError, run, run_all, suites_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
LLVM = 19
PLUGIN = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release/libwarpfold.so"
FLAGS = {"stock": [], "lto": ["-foffload-lto"], "plugin": [f"-fpass-plugin={PLUGIN}", f"-fplugin={PLUGIN}"]}
TRAVELLING = ["run.py", "common.py", "measure.py", "plot.py", "table.py", "kernel_times.cpp"]
HEADERS = [header.name for header in HERE.glob("*.h")]
# These must be the GPU host's own.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


def locate(*what: object) -> Path:
    return Path(run([ROOT / "scripts/locate.sh", *what]).strip())


def offload_compiler(arch: str, plugin: Path = PLUGIN) -> list[str]:
    """The command that compiles OpenMP offload code. Puts what it needs into the environment."""
    if not plugin.is_file():
        raise BenchError(f"{plugin} is missing: run 'make'")
    cuda, runtime = locate("cuda"), locate("openmp", LLVM)
    os.environ["PATH"] = f"{cuda / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["LIBRARY_PATH"] = str(runtime)
    return [
        str(locate("llvm", LLVM) / "bin/clang++"),
        *("-std=c++17", "-O3", "-fopenmp", f"--offload-arch={arch}", f"--cuda-path={cuda}"),
        *("-Wno-unknown-cuda-version", f"-idirafter{runtime}/clang/{LLVM}/include"),
    ]


def local_arch() -> str:
    try:
        return "sm_" + run(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]).split()[0].replace(
            ".", ""
        )
    except BenchError:
        return "sm_90"


def bundle_libraries(program: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, path in re.findall(r"^\s*(\S+) => (/.*) \(0x", run(["ldd", program]), re.MULTILINE):
        if not SYSTEM_LIBRARIES.match(name):
            shutil.copyfile(path, folder / name)


def build(folder: Path, builds: list[str], arch: str | None, bundle: bool) -> None:
    arch = arch or local_arch()
    compiler = [*offload_compiler(arch), "-s", f"-Wl,-rpath,{locate('openmp', LLVM)}"]
    folder.mkdir(parents=True, exist_ok=True)
    programs = {
        folder / f"{suite}_{name}": [HERE / f"{suite}_omp.cpp", *FLAGS[name]]
        for name in builds
        if name in FLAGS
        for suite in suites_of(name)
    }
    if "plugin" in builds:
        programs[folder / "memory_use"] = [HERE / "memory_use.cpp", *FLAGS["plugin"], "-ldl"]
        programs[folder / "host_objects"] = [HERE / "host_objects.cpp", HERE / "steps.cpp", *FLAGS["plugin"]]
    commands = [[*compiler, *arguments, "-o", program] for program, arguments in programs.items()]
    cuda = [word for word in compiler if word != "-fopenmp"]
    libraries = [f"-L{locate('cuda')}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"]
    for name in ("stock", "plugin"):
        if name in builds:
            commands.append(
                [*cuda, *FLAGS[name], HERE / "virtual_calls.cu", *libraries, "-o", folder / f"virtual_{name}"]
            )
    run_all(commands)
    for name in [*TRAVELLING, *HEADERS, *(f"{suite}_cub.cu" for suite in SUITES)]:
        shutil.copyfile(HERE / name, folder / name)
    if bundle and programs:
        bundle_libraries(next(iter(programs)), folder / "lib")
    version = run([compiler[0], "--version"]).splitlines()[0]
    (folder / "build.json").write_text(json.dumps({"format": FORMAT, "clang": version, "arch": arch}) + "\n")
    print(f"Built for {arch} in {folder}")
