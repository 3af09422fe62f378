"""Prints each option of `nvcc --help` that `honecc --help` lacks, or has with another short name or arity."""

import re
import subprocess


def help_of(compiler: str) -> str:
    return subprocess.run([compiler, "--help"], check=True, capture_output=True, text=True).stdout


accepted, _, refused = help_of("honecc").partition("\nRefused:\n")
line = re.compile(r"^  (--[\w-]+)(?:, (-[\w-]+))?( \S+)?$", re.MULTILINE)
ours = {name: (short, bool(value)) for name, short, value in line.findall(accepted)}
ours_refused = {name: short for name, short, _ in line.findall(refused)}

theirs = re.findall(r"^(--[\w-]+) *([^-( ].*?)? *(?:\((-[\w-]+)\)|--[\w-]+) *$", help_of("nvcc"), re.MULTILINE)
# nvcc's help shows no value for these, but they take one.
unmarked = {"--dependency-output"}
for name, value, short in theirs:
    if ours_refused.get(name) != short and ours.get(name) != (short, bool(value) or name in unmarked):
        print("differs:", name, short, value)
print("checked", len(theirs), "of", len(re.findall(r"^--", help_of("nvcc"), re.MULTILINE)))
