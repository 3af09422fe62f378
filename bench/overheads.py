#!/usr/bin/env python3
"""Measures what specialisation costs a program, and fails if a figure misses its target."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BIN = BENCH.parent / "build" / "bin"
ROUNDS = 9
# Programs whose one kernel is specialised to its data, with their targets in milliseconds.
QUERIES = {
    "16 patterns": ("carve_global", 500),
    "272 patterns": ("carve_many", 5000),
    "the interpreter": ("interpreter", 500),
}


def build(name: str, folder: Path) -> Path:
    program = folder / Path(name).name
    options = ["-O2", "-arch=sm_75", "-cudart", "shared"]
    source = BENCH / f"{name}.cu"
    subprocess.run([BIN / "honecc", *options, source, "-o", program], check=True)
    return program


def run(program: Path, mode: str) -> subprocess.CompletedProcess[str]:
    """Runs it with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        settings = {"HONE_SPECIALIZE": mode, "HONE_CACHE_DIR": cache, "HONE_LOG": "1"}
        return subprocess.run(
            [BIN / "hone", "run", program],
            env=os.environ | settings,
            check=True,
            capture_output=True,
            text=True,
        )


def launch_figures(program: Path) -> dict[str, tuple[float, float]]:
    """Each figure that the program prints, with specialisation off and on.

    The least of the rounds is taken: on a shared machine, rounds differ by more than the two modes do.
    """
    samples: dict[str, dict[str, list[float]]] = {}
    for _ in range(ROUNDS):
        for mode in ("off", "eager"):
            result = run(program, mode)
            if mode == "eager" and result.stderr.count(": loaded ") != 2:
                sys.exit(f"the kernels were not specialised:\n{result.stderr}")
            for name, value in map(str.split, result.stdout.splitlines()):
                samples.setdefault(name, {}).setdefault(mode, []).append(float(value))
    return {name: (min(modes["off"]), min(modes["eager"])) for name, modes in samples.items()}


def compile_times(program: Path) -> dict[str, float]:
    """For each kernel, the median over the rounds of the sum of its compiles."""
    samples: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        sums: Counter[str] = Counter()
        for name, time in re.findall(r"hone: ([\w:]+).*: compiled .* in (\d+) ms", run(program, "eager").stderr):
            sums[name] += int(time)
        for name, time in sums.items():
            samples.setdefault(name, []).append(time)
    if not samples:
        sys.exit(f"no variant of {program.name} was compiled")
    return {name: statistics.median(times) for name, times in samples.items()}


def show(label: str, value: float, target: float, unit: str, note: str = "") -> bool:
    verdict = "ok" if value < target else "MISSED"
    print(f"{label:32}{value:7.0f} {unit}  under {target:.0f}: {verdict}  {note}")
    return value < target


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        figures = launch_figures(build("launch_cost", Path(folder)))
        times = compile_times(build("typical_kernels", Path(folder)))
        query_times = {name: compile_times(build(f"programs/{name}", Path(folder))) for name, _ in QUERIES.values()}
    met = []
    for name, (off, on) in figures.items():
        note = f"({off:.0f} without, {on:.0f} with)"
        if name == "kilobytes":
            met.append(show("added to peak memory", on - off, 10000, "kB", note))
        else:
            met.append(show(f"added to a launch of {name}", on - off, 300, "ns", note))
    for name, time in times.items():
        met.append(show(f"a variant of {name}", time, 300, "ms"))
    for label, (name, target) in QUERIES.items():
        met.append(show(f"a variant for {label}", sum(query_times[name].values()), target, "ms"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
