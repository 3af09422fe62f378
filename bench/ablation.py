#!/usr/bin/env python3
"""Prints what each optimisation is worth to the benchmark's generic kernels, by leaving it out.

The programs run on the emulator at their small sizes, so the figures are proxies. Each is the cost without the
pass divided by the cost with it: above 1, the pass helps. A program that fails its own check stops the run.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"
PROGRAMS = ROOT / "bench" / "programs"
OPTIONS = ("-O3", "-std=c++17", "-arch=sm_90", "--expt-relaxed-constexpr", "-isystem", "/usr/include/eigen3")
TRANSFORMS = re.findall(
    r'^HONE_TRANSFORM\("(.*?)"', (ROOT / "src/compiler/transforms/transforms.def").read_text(), re.MULTILINE
)
# These act only on variants or at a device link.
NOT_AHEAD_OF_TIME = {
    "fold-facts",
    "separate-pointers",
    "split-arrays",
    "fold-tables",
    "merge-matches",
    "link-files",
    *TRANSFORMS,
} - {"unroll"}


@dataclass(frozen=True)
class Cost:
    issue: float
    modelled: float


def run(*command: str | Path) -> None:
    environment = {**os.environ, "HONE_EMULATOR_THREADS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if result.returncode != 0:
        sys.exit(f"ablation: error: {' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")


def optional_passes() -> list[str]:
    """honecc lists them when it is given a name that it does not know."""
    command = [str(BIN / "honecc"), "--hone-disable=?", "-c", str(PROGRAMS / "copy.cu")]
    message = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    return [name for name in message.strip().rpartition("choose from ")[2].split(", ") if name not in NOT_AHEAD_OF_TIME]


def ablate(source: Path, passes: list[str]) -> dict[str, Cost]:
    """The ratios for those passes that change the program's device code."""
    with tempfile.TemporaryDirectory() as folder:
        code, program, report = (Path(folder) / name for name in ("fatbin", "program", "report.json"))
        honecc = (BIN / "honecc", source, *OPTIONS, "--hone-no-specialize")

        def device_code(*options: str) -> bytes:
            run(*honecc, *options, "-fatbin", "-o", code)
            return code.read_bytes()

        def cost(*options: str) -> Cost:
            run(*honecc, *options, "-cudart", "shared", "-o", program)
            run(BIN / "hone", "run", "--device=emulator", f"--report={report}", program)
            kernels = json.loads(report.read_text())["kernels"]
            return Cost(sum(k["issue_cost"] for k in kernels), sum(k["modelled_ns"] for k in kernels))

        usual_code, usual = device_code(), cost()
        costs = {
            name: cost(f"--hone-disable={name}")
            for name in passes
            if device_code(f"--hone-disable={name}") != usual_code
        }
    return {name: Cost(it.issue / usual.issue, it.modelled / usual.modelled) for name, it in costs.items()}


def row(name: str, results: dict[str, dict[str, Cost]]) -> str:
    ratios = {program: changed.get(name, Cost(1, 1)) for program, changed in results.items()}
    by_issue = sorted(ratios, key=lambda program: ratios[program].issue)
    extremes = [
        f"{ratios[program].issue:.2f} {program}" if abs(ratios[program].issue - 1) >= 0.005 else ""
        for program in (by_issue[-1], by_issue[0])
    ]
    cells = [
        f"`{name}`",
        str(sum(name in changed for changed in results.values())),
        f"{statistics.geometric_mean(ratio.issue for ratio in ratios.values()):.3f}",
        f"{statistics.geometric_mean(ratio.modelled for ratio in ratios.values()):.3f}",
        *extremes,
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    names = sorted(path.stem for path in PROGRAMS.glob("*.cu"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip", nargs="+", default=[], choices=names, metavar="PROGRAM")
    parser.add_argument("--passes", nargs="+", metavar="PASS", help="default: all")
    arguments = parser.parse_args()
    passes = arguments.passes or optional_passes()
    names = [name for name in names if name not in arguments.skip]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(names, pool.map(lambda name: ablate(PROGRAMS / f"{name}.cu", passes), names), strict=True))
    print("| without | programs changed | issue cost | modelled time | highest issue cost | lowest |")
    print("|---|--:|--:|--:|---|---|")
    for name in passes:
        print(row(name, results))


if __name__ == "__main__":
    main()
