"""Prints, for each kernel of a report, how many launches ran generic and how many ran how many variants."""

import json
import sys

with open(sys.argv[1]) as report:
    entries = json.load(report)["kernels"]
for name in sorted({entry["name"] for entry in entries}):
    own = [entry for entry in entries if entry["name"] == name]
    generic = sum(entry["launches"] for entry in own if entry["variant"] == "generic")
    variants = [entry["launches"] for entry in own if entry["variant"] != "generic"]
    short = name.split("(")[0]
    print(f"{short}: generic={generic} specialized={sum(variants)} variants={len(variants)};")
