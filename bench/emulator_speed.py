#!/usr/bin/env python3
"""Measures the emulator on kernels that nvcc has built, and fails if a figure misses its target."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
HONE = BENCH.parent / "build" / "bin" / "hone"
ROUNDS = 5

LEAST_RATE = 50
MOST_TIMES_THE_LOOP = 3
# An instruction of these is 32 locked accesses to memory, or thousands of products.
WITHOUT_TARGET = {"globalAtomics", "tensorProduct", "halfMma", "byteMma"}

Times = dict[str, tuple[float, float]]


def run(program: Path, threads: int, *options: str) -> Times:
    """Each kernel's processor time and elapsed time."""
    environment = {**os.environ, "HONE_EMULATOR_THREADS": str(threads)}
    command = [str(HONE), "run", "--device=emulator", *options, str(program)]
    output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name: (float(used), float(elapsed)) for name, used, elapsed in map(str.split, output.splitlines())}


def main() -> int:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        program, report = Path(folder, "speed"), Path(folder, "report.json")
        options = ["-O2", "-arch=sm_90", "-cudart", "shared"]
        subprocess.run(["nvcc", *options, BENCH / "emulator_speed.cu", "-o", program], check=True)
        counted, checked = run(program, 1, f"--report={report}"), run(program, 1, "--check")
        instructions = {each["name"]: each["warp_instructions"] for each in json.loads(report.read_text())["kernels"]}
        rounds = [(run(program, 1), run(program, cores)) for _ in range(ROUNDS)]

    used = {name: statistics.median(one[name][0] for one, _ in rounds) for name in counted}
    missed = []
    print(f"| kernel | ms | million warp instructions a second | ms on {cores} cores | `--report` | `--check` |")
    print("|---|---|---|---|---|---|")
    for name in (name for name in counted if name in instructions):
        rate = instructions[name] / used[name] / 1000
        elapsed = statistics.median(many[name][1] for _, many in rounds)
        slower = " | ".join(f"{times[name][0] / used[name]:.1f}×" for times in (counted, checked))
        print(f"| {name} | {used[name]:.0f} | {rate:.0f} | {elapsed:.0f} | {slower} |")
        if rate < LEAST_RATE and name not in WITHOUT_TARGET:
            missed.append(name)
    ratio = used["tiledProduct"] / used["plainLoop"]
    print(f"\nThe plain loop takes {used['plainLoop']:.0f} ms, and the tiled product {ratio:.2f} times that.")
    if ratio > MOST_TIMES_THE_LOOP:
        missed.append("tiledProduct against the plain loop")
    if missed:
        print("Below target:", ", ".join(missed), file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
