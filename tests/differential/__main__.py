"""Compares random programs, shrinks those that fail, and says how many each pass has changed."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import csmith
from .batches import THEMES, Batch, make_batch
from .comparison import ENDLESS, Comparer, Findings, Scope
from .programs import make_program
from .shrinking import shrink


def name_of(number: int) -> str:
    """The last letter tells where the number ends in a mangled name."""
    return f"program{number}x"


def shrunk(comparer: Comparer, text: str, batch: Batch, failure: str) -> str:
    def still_fail(texts: list[str], nvcc: str) -> list[bool]:
        programs = {name_of(number): text for number, text in enumerate(texts)}
        failures = comparer.compare(programs, batch, Scope(nvcc, failure)).failures
        return [failures.get(name) == failure for name in programs]

    if failure.startswith("nvcc"):
        return shrink(text, lambda texts: still_fail(texts, "all"))
    # Without nvcc it is much quicker, but may end at a program whose result is open.
    small = shrink(text, lambda texts: still_fail(texts, "none"))
    if not still_fail([small], "suspects")[0]:
        small = shrink(text, lambda texts: still_fail(texts, "suspects"))
    if batch.theme == "csmith" and still_fail([tidy := csmith.without_unused(small)], "none")[0]:
        return tidy
    return small


def keep(folder: Path, name: str, text: str, batch: Batch, failure: str) -> Path:
    options = " ".join([f"-arch=sm_{batch.arch}", *batch.numerics, *batch.hone_options])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{'csmith-' * (batch.theme == 'csmith')}{name}.cu"
    path.write_text(f"// With {options}: {failure}\n{batch.source({name: text})}")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("--csmith", action="store_true", help="make the kernels of Csmith's programs")
    parser.add_argument("--first", type=int, default=0, help="the first batch, whose number is its seed")
    parser.add_argument("--batches", type=int, default=len(THEMES), help="the default has one of each theme")
    parser.add_argument("--size", type=int, default=25, choices=range(1, 101), metavar="N", help="programs in a batch")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="the programs to try, in place of batches")
    parser.add_argument(
        "--nvcc",
        choices=["suspects", "all"],
        default="suspects",
        help="which programs nvcc builds: those on which Hone and the host differ, or all",
    )
    parser.add_argument("--jobs", type=int, default=1, help="batches at once")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="how many failures of a batch to shrink")
    parser.add_argument("--failures", type=Path, default=Path("build/failures"), help="the folder for them")
    return parser.parse_args()


def check_batch(comparer: Comparer, seeds: range, arguments: argparse.Namespace) -> Findings:
    """A program's seed is 100 times its batch's number, plus its place there."""
    number = seeds[0] // 100
    batch = make_batch(number, arguments.csmith)
    programs = {
        name_of(seed): csmith.make_program(seed) if arguments.csmith else make_program(seed, batch) for seed in seeds
    }
    findings, names = Findings(), list(programs)
    for start in range(0, len(names), batch.programs_per_file):
        in_file = {name: programs[name] for name in names[start : start + batch.programs_per_file]}
        findings.add(comparer.compare(in_file, batch, Scope(arguments.nvcc)))
    for place, (name, failure) in enumerate(findings.failures.items()):
        text = shrunk(comparer, programs[name], batch, failure) if place < arguments.shrink else programs[name]
        print(f"{keep(arguments.failures, name, text, batch, failure)}: {failure}", flush=True)
        print(findings.messages.get(name, "")[-2000:], end="", file=sys.stderr)
    print(f"batch {number} ({batch.theme}): {len(findings.failures)} failed", file=sys.stderr, flush=True)
    return findings


def main() -> int:
    arguments = parse_arguments()
    numbers = range(arguments.first, arguments.first + arguments.batches)
    batches = [range(100 * number, 100 * number + arguments.size) for number in numbers]
    if arguments.only:
        batches = [range(seed, seed + 1) for seed in arguments.only]
    total = Findings()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        comparer = Comparer(Path(folder))
        for findings in pool.map(lambda seeds: check_batch(comparer, seeds, arguments), batches):
            total.add(findings)
    print("programs    times")
    for what, programs in sorted(total.reached.items()):
        if programs:
            print(f"{len(programs):8} {total.fired[what] or '':8} {what}")
    compared = sum(map(len, batches)) - len(total.reached[ENDLESS])
    print(f"{len(total.failures)} of {compared} programs failed, in {total.launches} launches")
    return 1 if total.failures else 0


sys.exit(main())
