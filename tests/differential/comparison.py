"""Builds programs with the host compiler and Hone, runs them in every way, and compares what they print.

nvcc costs more than either, so it is asked only where they differ. Its optimised and -G builds then decide whether
the host's result is one that Hone owes."""

import os
import re
import signal
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from .batches import QUICK_PTXAS, Batch

HERE = Path(__file__).parent
COMMON = ["-w", "-std=c++17", f"-I{HERE}", f"-I{HERE.parents[1] / 'include'}"]
#: Traps what is undefined. C++20 defines the shift of a negative number, and so does every compiler here.
SANITIZERS = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", "-fno-sanitize=vptr,shift-base"]
#: For the sum of some thousand floats between 0 and 1.
TOLERANCE = 0.02
TIME_LIMIT = 600
#: What the log says when hone-jit has crashed or failed. The answer is still right, but it is a bug.
JIT_FAILURE = re.compile(
    r"^hone: .*?(\w+)::\w+\(.*: (?:no (?:variant|tuned forms):(?!.*stopped before)|its compile has failed)",
    re.MULTILINE,
)
CHECK_FAILURE = re.compile(r"^hone: (\w+)::\w+\(.*: a variant differs", re.MULTILINE)
PTXAS_CRASH = "ptxas failed with status 139"
EVENTS = {
    "a variant": r"loaded ",
    "a variant with data": r"loaded .* bytes ",
    "a miss of the guard on the device": r"its data has changed",
    "the form ": r"taking the form '([\w+]+)'",
    "a recipe of several steps": r"taking the form '\w+\+",
    "a recipe on a variant with data": r"loaded .* bytes .*\n.*taking the form",
}
ENDLESS = "passed over, as it runs too long or traps on the host"
LEFT_OPEN = "a result that nvcc's builds leave open"
GENERIC = "the generic kernel"

#: The words of each line that a program has printed, one line for each launch.
Lines = list[list[str]]
CRASHED, HUNG, REFUSED = ["crashes"], ["hangs"], ["is", "refused"]


class StepFailed(Exception):
    """Its arguments are a name, which stays the same while a program shrinks, and what the step has printed."""


@dataclass(frozen=True)
class Scope:
    #: Which programs nvcc builds: "all", which tests the host's model and the emulator, "suspects" or "none".
    nvcc: str = "suspects"
    #: Only the steps that lead to this failure are taken.
    failure: str = ""


@dataclass
class Findings:
    #: What has gone wrong with each program that failed.
    failures: dict[str, str] = field(default_factory=dict)
    #: What a step that failed has printed.
    messages: dict[str, str] = field(default_factory=dict)
    #: The programs on which each pass has fired, and in which each event has happened.
    reached: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    #: How many functions each pass has changed.
    fired: Counter[str] = field(default_factory=Counter)
    launches: int = 0

    def add(self, other: "Findings") -> None:
        self.failures |= other.failures
        self.messages |= other.messages
        self.fired += other.fired
        self.launches += other.launches
        for what, programs in other.reached.items():
            self.reached[what] |= programs


def agree_closely(left: Lines, right: Lines, exact: bool) -> bool:
    """A line has digests of the integers, of the floats and of what is up to the compiler, then sums of the floats."""
    return len(left) == len(right) and all(
        a[: 1 + exact] == b[: 1 + exact]
        and all(abs(float(x) - float(y)) <= TOLERANCE for x, y in zip(a[3:], b[3:], strict=True))
        for a, b in zip(left, right, strict=True)
    )


def describe(name: str, lines: Lines, reference: str) -> str:
    symptoms = [" ".join(line) for line in (CRASHED, HUNG, REFUSED) if line in lines]
    return f"{name} {symptoms[0] if symptoms else f'differs from {reference}'}"


def has_ended(lines: Lines) -> bool:
    return CRASHED not in lines and HUNG not in lines


class Comparer:
    def __init__(self, folder: Path) -> None:
        """The programs of Hone and of the toolkit are found on PATH."""
        self.folder = folder
        shared = [self.compile_once("g++", name) for name in ("runner.cpp", "world.cpp")]
        self.host_objects = [*shared, self.compile_once("g++", "host_cuda.cpp")]
        self.cuda_objects = [*shared, self.compile_once("nvcc", "device.cu", "-arch=compute_75")]

    def compile_once(self, compiler: str, name: str, *options: str) -> str:
        target = str(self.folder / f"{name}.o")
        subprocess.run([compiler, "-std=c++17", "-O1", *options, "-c", HERE / name, "-o", target], check=True)
        return target

    def compare(self, programs: dict[str, str], batch: Batch, scope: Scope) -> Findings:
        try:
            with tempfile.TemporaryDirectory(dir=self.folder) as folder:
                return Trial(self, Path(folder), dict(programs), batch, scope).run()
        except StepFailed as failure:
            step, messages = failure.args
        # Unoptimised, ptxas 13.0 can crash on valid PTX. That option only saves time here.
        if PTXAS_CRASH in messages and QUICK_PTXAS in batch.hone_options:
            options = [option for option in batch.hone_options if option != QUICK_PTXAS]
            findings = self.compare(programs, replace(batch, hone_options=options), scope)
            findings.reached["a second try, with ptxas optimising"].update(programs)
            return findings
        # A compiler's crash does not say whose it is.
        names, findings = list(programs), Findings()
        for half in [names[: len(names) // 2], names[len(names) // 2 :]] if len(names) > 1 else []:
            findings.add(self.compare({name: programs[name] for name in half}, batch, scope))
        if not any(failure.startswith(step) for failure in findings.failures.values()):
            step += " when several share a file" * (len(names) > 1)
            findings.failures, findings.messages = dict.fromkeys(names, step), dict.fromkeys(names, messages)
        return findings


@dataclass
class Trial:
    comparer: Comparer
    folder: Path
    programs: dict[str, str]
    batch: Batch
    scope: Scope
    findings: Findings = field(default_factory=Findings)

    def step(self, name: str, command: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"HONE_PASS_LOG": str(self.folder / "passes"), **variables}
        try:
            return subprocess.run(
                command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT
            )
        except subprocess.TimeoutExpired as error:
            raise StepFailed(f"{name} hangs", str(error.stderr)) from error

    def build(self, name: str, command: list[str], programs: Iterable[str]) -> None:
        """The command reads programs.cu."""
        (self.folder / "programs.cu").write_text(self.batch.source({name: self.programs[name] for name in programs}))
        if (done := self.step(name, command)).returncode:
            raise StepFailed(f"{name} fails", done.stderr)

    def build_cuda(self, compiler: str, options: list[str], programs: Iterable[str]) -> None:
        """The executable is named after the compiler."""
        options = [*COMMON, *self.batch.numerics, *options, "--extended-lambda", "-cudart", "shared"]
        inputs = ["programs.cu", *self.comparer.cuda_objects]
        self.build(compiler, [compiler, *options, *inputs, "-o", f"{compiler}.out"], programs)

    def read_log(self, name: str, log: str) -> None:
        if PTXAS_CRASH in log:
            raise StepFailed(f"ptxas crashes for {name}", log)
        for program in JIT_FAILURE.findall(log):
            self.findings.failures.setdefault(program, f"hone-jit fails for {name}")
        for program in CHECK_FAILURE.findall(log):
            self.findings.failures.setdefault(program, f"{name} fails its check")
        for event, pattern in EVENTS.items():
            for match in re.finditer(rf"^hone: (\w+)::kernel\(.*?: {pattern}", log, re.MULTILINE):
                for step in "".join(match.groups()[1:]).split("+"):
                    self.findings.reached[event + step].add(match[1])

    def output_of(self, name: str, command: list[str], programs: Iterable[str], **variables: str) -> dict[str, Lines]:
        """After a crash, the programs that are left run in a new process."""
        output: dict[str, Lines] = {}
        while left := [program for program in programs if program not in output]:
            done = self.step(name, [*command, *left], **variables)
            if not done.stdout:
                raise StepFailed(f"{name} does not start", done.stderr)
            self.read_log(name, done.stderr)
            for program, *words in map(str.split, done.stdout.splitlines()):
                output.setdefault(program, []).extend([words] if words else [])
            if done.returncode:
                output[program].append(HUNG if -done.returncode in (signal.SIGALRM, signal.SIGVTALRM) else CRASHED)
                self.findings.messages.setdefault(program, done.stderr[-600:])
        return output

    def emulate(self, name: str, compiler: str, programs: Iterable[str], **variables: str) -> dict[str, Lines]:
        settings = {"HONE_LOG": "1", "HONE_EMULATOR_THREADS": "1", "HONE_CACHE_DIR": str(self.folder / "cache")}
        settings["HONE_EMULATOR_ARCH"] = f"sm_{self.batch.device}"
        command = ["hone", "run", "--device=emulator", f"./{compiler}.out"]
        return self.output_of(name, command, programs, **settings, **variables)

    def run_on_host(self) -> dict[str, Lines]:
        """Leaves out the programs that crash there."""
        csmith = self.batch.theme == "csmith"
        options = ["-ffp-contract=off", *SANITIZERS, *["-fwrapv"] * self.batch.tolerant]
        options += ["-fsanitize-coverage=trace-pc", "-Wno-narrowing"] * csmith
        inputs = [*self.comparer.host_objects, "-x", "c++", "programs.cu"]
        self.build("g++", ["g++", *COMMON, *options, *inputs, "-o", "host"], self.programs)
        output = self.output_of("the host's program", ["./host"], self.programs)
        for program in [program for program in output if not has_ended(output[program])]:
            del self.programs[program]
            if csmith:
                self.findings.reached[ENDLESS].add(program)
            else:
                self.findings.failures[program] = describe("the host's program", output[program], "itself")
        return output

    def left_open(self, programs: list[str], host: dict[str, Lines]) -> set[str]:
        """The programs for which nvcc does not confirm the host's result."""
        batch, builds = self.batch, []
        for options in [[], ["-G"]]:
            self.build_cuda(
                "nvcc", [*options, f"-arch={'sm' if batch.fills_blocks else 'compute'}_{batch.arch}"], programs
            )
            builds.append(self.emulate("nvcc's program", "nvcc", programs))
        self.findings.reached["built by nvcc too"].update(programs)
        unconfirmed = set()
        for program in programs:
            optimized, debug = (build[program] for build in builds)
            votes = [agree_closely(host[program], lines, batch.exact) for lines in (optimized, debug)]
            # nvcc's optimiser has faults of its own, which excuse nothing in a defined program.
            if REFUSED in optimized or not (all if batch.tolerant else any)(votes):
                unconfirmed.add(program)
            if not any(votes) and REFUSED not in optimized and agree_closely(optimized, debug, batch.exact):
                self.findings.failures.setdefault(program, describe("nvcc's program", debug, "the host"))
        self.findings.reached[LEFT_OPEN] |= unconfirmed
        return unconfirmed

    def check_generic(self, host: dict[str, Lines], generic: dict[str, Lines]) -> None:
        suspects = [name for name in self.programs if not agree_closely(host[name], generic[name], self.batch.exact)]
        asked = {"all": list(self.programs), "suspects": suspects, "none": []}[self.scope.nvcc]
        excused = self.left_open(asked, host) if asked else set()
        for program in suspects:
            if program not in excused:
                self.findings.failures.setdefault(program, describe(GENERIC, generic[program], "the host"))

    def check_variants(self, generic: dict[str, Lines]) -> None:
        batch, auto = self.batch, {"HONE_SPECIALIZE": "auto"}
        first = {"HONE_SPECIALIZE": "eager", "HONE_FORM": "plain", "ONLY_FIRST": "1"}
        eager = {"HONE_SPECIALIZE": "eager", "HONE_FORM": "plain"} if batch.specializes_all else first
        # The second run finds only the first launch's variant in the cache, whose guards must turn most others away.
        modes = {"the first variant": first, "a launch after the first variant": auto}
        if batch.specializes_all:
            # Here the guards of the later launches' variants must turn the first away.
            modes |= {"a variant": eager, "a cached variant": auto}
            modes["a verified variant"] = eager | {"HONE_SPECIALIZE": "verify"}
        data = "on" if batch.theme == "tables" else "off"
        for recipe in batch.recipes:
            modes[f"the form {recipe}"] = eager | {"HONE_SPECIALIZE_DATA": data, "HONE_FORM": recipe}
        programs = [name for name in self.programs if has_ended(generic[name])]
        for name, variables in modes.items():
            launches = 1 if "ONLY_FIRST" in variables else None
            for program, lines in self.emulate(name, "honecc", programs, **variables).items():
                if lines != generic[program][:launches]:
                    self.findings.failures.setdefault(program, describe(name, lines, GENERIC))
            if self.scope.failure.startswith(name):
                break

    def run(self) -> Findings:
        (self.folder / "passes").touch()
        host = self.run_on_host()
        self.build_cuda("honecc", [*self.batch.hone_options, f"-arch=sm_{self.batch.arch}"], self.programs)
        generic = self.emulate(GENERIC, "honecc", self.programs, HONE_SPECIALIZE="off")
        self.check_generic(host, generic)
        if not self.scope.failure.startswith((GENERIC, "nvcc", "honecc", "the host")):
            self.check_variants(generic)

        self.findings.launches = sum(map(len, generic.values()))
        for line in (self.folder / "passes").read_text().splitlines():
            name, function = line.split()
            self.findings.fired[name] += 1
            self.findings.reached[name].update(re.findall(r"\d(program\d+x)", function))
        return self.findings
