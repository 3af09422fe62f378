"""Prints the passes of a registry that no test in a folder gives to opt, and fails if there are any."""

import re
import sys
from pathlib import Path

registry, folder = Path(sys.argv[1]), Path(sys.argv[2])
names = re.findall(r'^HONE_(?:PASS|TRANSFORM)\(\s*"(.*?)"', registry.read_text(), re.MULTILINE)
tests = "".join(path.read_text() for path in folder.iterdir() if path.suffix in (".ll", ".test"))
pipelines = " ".join(re.findall(r"(?:RUN|DEFINE):.*%opt -passes=(\S+)", tests))
tested = {*re.findall(r"hone-([\w-]+<.*?>)", pipelines), *re.findall(r"hone-([\w-]+)", pipelines)}
untested = sorted(set(names) - tested)
for name in untested:
    print(f"no test runs hone-{name} alone")
sys.exit(bool(untested) or not names)
