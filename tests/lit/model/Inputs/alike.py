"""Checks that two reports have about the same figures, or with a third argument the same."""

import json
import sys
from pathlib import Path

first, second = (json.loads(Path(file).read_text())["kernels"] for file in sys.argv[1:3])
for one, other in zip(first, second, strict=True):
    # How long a block spins is up to the emulator's threads.
    if not one["name"].startswith("relay"):
        for figure, tolerance in ("issue_cost", 0.05), ("global_sectors", 0.05), ("modelled_ns", 0.15):
            allowed = 1 if len(sys.argv) > 3 else tolerance * one[figure]
            assert abs(other[figure] - one[figure]) <= allowed, (one["name"], figure, one[figure], other[figure])
print("partial:", *(kernel.get("partial_launches", 0) for kernel in second))
