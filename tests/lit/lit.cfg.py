"""Configures the lit suite for one LLVM release: scripts/lit.sh [--llvm N] [TEST...].

Substitutions:
  %opt          opt with the plugin loaded
  %plugin       the plugin's path
  %wf           clang's flags for the plugin, which also admit -mllvm -warpfold-...
  %clang, %clangxx   the bare compilers
  %omp, %omp_c  compile and link OpenMP offload code, as C++17 or as C (REQUIRES: device-runtime)
  %omp_ir, %omp_c_ir   print the device's IR, with no device runtime linked in
  %cuda         compile CUDA; to link, add %cuda_libs after the sources
  %cuda_ir      print the device's IR of a CUDA source
  %ptxas        ptxas for sm_90
  %emulated     flags that build a program for the emulator
  %emulator     the emulator library
  %run          run a built program on the emulator (REQUIRES: emulator)
  %warpfold, %warpfold-check   the programs
  %llvm_major   this release; %other_llvm is the bin folder of another (REQUIRES: other-llvm)
  %cases, %root   tests/cases and the top of the source tree
No compile line loads the plugin unless %wf is added. FileCheck, not, count, split-file, opt and llc are on PATH.

Features: llvmN for this release, llvmN+ for it and each earlier N, device-runtime, emulator.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

ARCH = "sm_90"
DEFAULT_LLVM = 19


def output_of(*command: object) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        lit_config.fatal(f"{command[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()


def quoted(*words: object) -> str:
    return shlex.join(str(word) for word in words)


root = Path(__file__).resolve().parents[2]
major = int(lit_config.params.get("llvm", DEFAULT_LLVM))
target = Path(os.environ.get("CARGO_TARGET_DIR", root / "target")).resolve()
programs = target / "release"
plugin = (programs if major == DEFAULT_LLVM else target / f"llvm{major}/release") / "libwarpfold.so"
if not plugin.is_file():
    lit_config.fatal(f"{plugin} is missing: run 'make plugin-{major}'")

llvm = Path(output_of(root / "scripts/locate.sh", "llvm", major))
cuda = Path(output_of(root / "scripts/locate.sh", "cuda"))
runtime = Path(output_of(root / "scripts/locate.sh", "openmp", major))
device_runtime = runtime / f"libomptarget-nvptx-{ARCH}.bc"

config.name = f"warpfold-llvm{major}"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".c", ".cpp", ".cu", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "tests/lit")
config.test_exec_root = str(target / f"lit/llvm{major}")

config.environment["PATH"] = os.pathsep.join([str(llvm / "bin"), str(cuda / "bin"), os.environ["PATH"]])
config.environment.update({name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ})
config.environment.update(
    LD_LIBRARY_PATH=str(runtime),
    LIBRARY_PATH=str(runtime),
    OMP_TARGET_OFFLOAD="mandatory",
    WARPFOLD_CLANG=str(llvm / "bin/clang++"),
    WARPFOLD_CUDA=str(cuda),
    WARPFOLD_VERIFY_EACH="1",
)

config.available_features.add(f"llvm{major}")
config.available_features.update(f"llvm{earlier}+" for earlier in range(16, major + 1))
if device_runtime.is_file():
    config.available_features.add("device-runtime")
emulator = programs / "libwarpfold_emulator.so"
if emulator.is_file() and (programs / "warpfold-check").is_file():
    config.available_features.add("emulator")

cc = quoted(llvm / "bin/clang")
cxx = quoted(llvm / "bin/clang++", "-std=c++17")
gpu = quoted(f"--offload-arch={ARCH}", f"--cuda-path={cuda}", "-Wno-unknown-cuda-version")
openmp = f"-fopenmp {gpu} " + quoted(f"-idirafter{runtime}/clang/{major}/include")
device_ir = "--offload-device-only -S -emit-llvm -o -"

substitutions = {
    "%opt": quoted(llvm / "bin/opt", f"-load-pass-plugin={plugin}"),
    "%plugin": quoted(plugin),
    "%wf": quoted(f"-fpass-plugin={plugin}", f"-fplugin={plugin}"),
    "%clang": cc,
    "%clangxx": cxx,
    "%omp": f"{cxx} {openmp}",
    "%omp_c": f"{cc} {openmp}",
    "%omp_ir": f"{cxx} {openmp} -nogpulib {device_ir}",
    "%omp_c_ir": f"{cc} {openmp} -nogpulib {device_ir}",
    "%cuda": f"{cxx} {gpu}",
    "%cuda_ir": f"{cxx} {gpu} {device_ir}",
    "%cuda_libs": quoted(f"-L{cuda}/lib64", "-lcudart_static", "-ldl", "-lrt", "-pthread"),
    "%ptxas": quoted("ptxas", f"-arch={ARCH}"),
    "%emulated": quoted(f"-fpass-plugin={emulator}", "-Xlinker", f"--offload-opt=-load-pass-plugin={emulator}"),
    "%emulator": quoted(programs / "libwarpfold_emulator.so"),
    "%run": quoted(programs / "warpfold-check", "exec", "--"),
    "%warpfold": quoted(programs / "warpfold"),
    "%warpfold-check": quoted(programs / "warpfold-check"),
    "%cases": quoted(root / "tests/cases"),
    "%root": quoted(root),
    "%llvm_major": str(major),
}
for other in sorted({16, 19, 22} - {major}):
    if config_tool := shutil.which(f"llvm-config-{other}"):
        substitutions["%other_llvm"] = quoted(output_of(config_tool, "--bindir"))
        config.available_features.add("other-llvm")
# Longest first, so that %omp does not take the start of %omp_ir.
config.substitutions.extend(sorted(substitutions.items(), key=lambda item: -len(item[0])))
