"""Checks that the demo's two runs agree, and prints what specialisation gained."""

import json
import re
import sys
from pathlib import Path

MODES = ("off", "eager")
GPU_TIME = re.compile(r"^GPU time\D*([0-9.]+).*\n", re.MULTILINE)


def total(report: Path, counter: str) -> float:
    return float(sum(kernel[counter] for kernel in json.loads(report.read_text())["kernels"]))


def print_counters(work: Path) -> None:
    print(f"{'':20}{'generic':>14}{'specialised':>14}")
    for counter in ("warp_instructions", "issue_cost"):
        generic, specialised = (total(work / f"{mode}.json", counter) for mode in MODES)
        name = counter.replace("_", " ")
        print(f"{name:20}{generic:14,.0f}{specialised:14,.0f}   {generic / specialised:.2f} times lower")
    print("\nThere is no GPU here, so these are counts from the emulator: a proxy, not a time.")
    print("Issue cost weights each executed PTX instruction by the machine code that it becomes.")


def print_times(outputs: list[str]) -> None:
    generic, specialised = (float(GPU_TIME.findall(output)[0]) for output in outputs)
    print(f"The specialised kernel ran {generic / specialised:.2f} times as fast on this GPU.")


def main(device: str, work: Path) -> None:
    outputs = [(work / f"{mode}.txt").read_text() for mode in MODES]
    if len({GPU_TIME.sub("", output) for output in outputs}) != 1:
        sys.exit("demo: the two runs printed different results")
    print("Both runs gave the same results.\n")
    if device == "gpu":
        print_times(outputs)
    else:
        print_counters(work)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
