#!/usr/bin/env python3
"""Checks that each module of the plugin uses only the layers below it, and that no pass uses another.

layers.py [SOURCE FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the top down. Modules that share a layer may not use each other.
LAYERS = [
    {"plugin"},
    {"passes"},
    {"record"},
    {"gpu"},
    {"openmp", "cxx"},
    {"analysis"},
    {"marks"},
    {"diagnostics"},
    {"contract"},
]
DEPTH = {module: depth for depth, layer in enumerate(LAYERS) for module in layer}
PATH = re.compile(r"\b(crate::|(?:super::)+)(\w+(?:::\w+)*|[{*])")
TESTS = re.compile(r"^mod tests \{")


def used_paths(file: Path, module: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each path that the file names, from the crate's root, with its line."""
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if TESTS.match(line):
            module = [*module, "tests"]
        for start, rest in PATH.findall(line.partition("//")[0]):
            base = [] if start == "crate::" else module[: -start.count("super::")]
            yield number, base + rest.split("::")


def fault(module: list[str], path: list[str]) -> str | None:
    if path[0] not in DEPTH:
        return "name one module of the crate in each path"
    if path[0] != module[0]:
        return None if DEPTH[path[0]] > DEPTH[module[0]] else f"{module[0]} may not use {path[0]}"
    if path[0] == "passes" and len(module) > 1 and path[1:2] != module[1:2]:
        return f"the pass {module[1]} may not use another pass"
    return None


def faults(root: Path) -> Iterator[str]:
    for file in sorted(root.rglob("*.rs")):
        module = [part for part in file.relative_to(root).with_suffix("").parts if part != "mod"]
        if module == ["lib"]:
            continue
        if module[0] not in DEPTH:
            yield f"{file}: {module[0]} has no layer in scripts/layers.py"
            continue
        for line, path in used_paths(file, module):
            if reason := fault(module, path):
                yield f"{file}:{line}: {reason}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1] if len(sys.argv) > 1 else "pass/src")))
    sys.exit("\n".join(found) or None)
