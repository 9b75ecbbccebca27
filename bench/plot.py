"""The results as an SVG: for each workload at its largest size, each build's time over CUB's on a log scale."""

from __future__ import annotations

import math
from html import escape

from common import TITLES, Results, size_name

COLOURS = {"stock": "#9aa0a6", "lto": "#e69f00", "plugin": "#0072b2"}
WIDTH, LEFT, RIGHT, TOP, ROW, BOTTOM = 760, 190, 30, 74, 22, 48


def text(x: float, y: float, content: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{colour}"/>'


def dot(x: float, y: float, build: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="{COLOURS[build]}"/>'


def ratios(results: Results) -> list[tuple[str, dict[str, float]]]:
    largest = {workload["name"]: workload for workload in sorted(results["workloads"], key=lambda w: w["n"])}
    rows = []
    for workload in results["workloads"]:
        times = workload.get("wall_us", {})
        if workload is largest[workload["name"]] and "cub" in times:
            label = f"{workload['name']} {size_name(workload['n'])}"
            rows.append((label, {build: times[build] / times["cub"] for build in COLOURS if build in times}))
    return rows


def render(results: Results) -> str:
    rows = ratios(results)
    values = [1.0, *(ratio for _, by_build in rows for ratio in by_build.values())]
    low, high = math.log10(min(values) / 2.5), math.log10(max(values) * 1.5)
    bottom = TOP + ROW * len(rows)

    def x_of(ratio: float) -> float:
        return LEFT + (math.log10(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    title = f"OpenMP reductions against CUB on {results['machine']['gpu']}"
    parts = [text(16, 26, title, style='font-size="16" font-weight="bold"')]
    for index, build in enumerate(COLOURS):
        parts += [dot(LEFT + 110 * index, 50, build), text(LEFT + 110 * index + 10, 54, TITLES[build])]
    for power in range(math.ceil(low), math.floor(high) + 1):
        x = x_of(10**power)
        parts.append(line(x, TOP - 4, x, bottom, "#333" if power == 0 else "#ddd"))
        parts.append(text(x, bottom + 16, "CUB" if power == 0 else f"{10**power:,g}\u00d7", "middle"))
    for index, (label, by_build) in enumerate(rows):
        y = TOP + ROW * (index + 0.5)
        parts.append(text(LEFT - 30, y + 4, label, "end"))
        if xs := [x_of(ratio) for ratio in by_build.values()]:
            parts.append(line(min(xs), y, max(xs), y, "#ccc"))
        parts += [dot(x_of(ratio), y, build) for build, ratio in by_build.items()]
        if ratio := by_build.get("plugin"):
            style = f'fill="{COLOURS["plugin"]}" font-size="11"'
            parts.append(text(min(*xs, x_of(1)) - 9, y + 4, f"{ratio:.2f}", "end", style))
    parts.append(text((LEFT + WIDTH) / 2, bottom + 36, "host wall time over CUB's (lower is better)", "middle"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + BOTTOM}" font-family="sans-serif" '
        f'font-size="12" fill="#222">\n<title>{escape(title)}</title>\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
