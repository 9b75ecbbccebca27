"""The results as Markdown."""

from __future__ import annotations

from collections.abc import Sequence

from common import BUILDS, SUITES, TITLES, Results, size_name


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table whose columns, but for the first, are aligned to the right."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (header, rule, *rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def time_cell(time: float | None) -> str:
    return "-" if time is None else f"{time:,.1f}" if time < 100 else f"{time:,.0f}"


def ratio_cell(times: dict[str, float]) -> str:
    return f"{times['plugin'] / times['cub']:.2f}" if "plugin" in times and "cub" in times else "-"


def render(results: Results) -> str:
    machine = results["machine"]
    parts = [
        f"{machine['gpu']}, driver {machine['driver']}; {machine['clang']}; nvcc {machine['nvcc'] or 'not used'}.",
        "Median times in microseconds.\n",
    ]
    header = ["workload", "n", *(TITLES[name] for name in BUILDS), "plugin / CUB", "kernel", "CUB kernels", "ratio"]
    for suite in SUITES:
        rows = []
        for workload in sorted((w for w in results["workloads"] if w["suite"] == suite), key=lambda w: w["n"]):
            wall, kernel = workload.get("wall_us", {}), workload.get("kernel_us", {})
            rows.append(
                [workload["name"], size_name(workload["n"]), *(time_cell(wall.get(name)) for name in BUILDS)]
                + [ratio_cell(wall), time_cell(kernel.get("plugin")), time_cell(kernel.get("cub")), ratio_cell(kernel)]
            )
        parts.append(markdown(header, rows))
    if results["virtual_calls"]:
        rows = [
            [row["name"], *(time_cell(row["kernel_us"].get(key)) for key in ("stock", "plugin", "switch"))]
            for row in results["virtual_calls"]
        ]
        parts.append(markdown(["virtual calls", "stock", "plugin", "hand-written switch"], rows))
    if results.get("host_objects"):
        rows = [
            [row["name"], *(time_cell(row["wall_us"][side]) for side in ("host", "device"))]
            for row in results["host_objects"]
        ]
        parts.append(markdown(["virtual calls in OpenMP, wall µs", "host-built", "device-built"], rows))
    if results["memory"]:
        rows = [
            [row["name"], *(f"{row[key]:,}" for key in ("launches", "device_bytes", "heap_bytes"))]
            for row in results["memory"]
        ]
        parts.append(markdown(["memory growth", "launches", "device bytes", "host heap bytes"], rows))
    return "\n".join(parts)
