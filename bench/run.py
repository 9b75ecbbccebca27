#!/usr/bin/env python3
"""Benchmarks stock clang, stock clang with LTO, the plugin and CUB. See docs/performance.md.

`build` needs LLVM and no GPU. It fills a folder that holds this script too, so that `measure` can run there on any
machine with a GPU, nvcc and Python.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

import measure
import plot
import table
from common import BUILDS, FORMAT, BenchError, Results


def load(path: Path) -> Results:
    try:
        results = json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise BenchError(f"cannot read {path}: {error}") from error
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise BenchError(f"{path} is not in the format '{FORMAT}'")
    return results


def report(results: Results, folder: Path) -> None:
    text = table.render(results)
    (folder / "results.md").write_text(text)
    (folder / "results.svg").write_text(plot.render(results))
    print(text)
    if results["failures"]:
        raise BenchError("; ".join(results["failures"]))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    builder = commands.add_parser("build", help="compile clang's programs into FOLDER")
    builder.add_argument("--arch", help="the GPU's architecture (default: this machine's, else sm_90)")
    builder.add_argument("--bundle", action="store_true", help="add the LLVM libraries that the programs load")
    runner = commands.add_parser("measure", help="compile the CUB programs, run everything in FOLDER and report")
    runner.add_argument("--rounds", type=int, default=3, help="runs of each plugin and CUB program (default: 3)")
    runner.add_argument("--skip", nargs="+", choices=measure.OPTIONAL, default=[], help="parts to leave out")
    for command in (builder, runner):
        command.add_argument("--builds", nargs="+", choices=BUILDS, default=BUILDS)
        command.add_argument("folder", type=Path, metavar="FOLDER")
    commands.add_parser("report", help="write the table and the plot beside a JSON file").add_argument(
        "json", type=Path
    )
    arguments = parser.parse_args()
    if arguments.command == "measure" and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.command == "build":
        import build  # Not among the scripts that travel with the programs.

        build.build(arguments.folder.resolve(), arguments.builds, arguments.arch, arguments.bundle)
    elif arguments.command == "measure":
        folder = arguments.folder.resolve()
        results = measure.measure(folder, arguments.builds, arguments.rounds, arguments.skip)
        (folder / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        report(results, folder)
    else:
        report(load(arguments.json), arguments.json.parent)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
