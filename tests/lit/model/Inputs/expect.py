"""Checks the report in argv[1] against the lines `// EXPECT: EXPRESSION` of the source in argv[2].

A kernel's name is its entry. `.us` is the modelled time of its launches, and `.first` that of the first.
"""

import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

kernels = {
    re.sub(r"^void |\W+$", "", kernel["name"].split("(")[0]).replace("<", "_"): SimpleNamespace(
        us=kernel["modelled_ns"] / 1e3, first=kernel["first_modelled_ns"] / 1e3, **kernel
    )
    for kernel in json.loads(Path(sys.argv[1]).read_text())["kernels"]
}


def near(value, wanted, part):
    return abs(value / wanted - 1) <= part


claims = re.findall("// EXPECT: (.*)", Path(sys.argv[2]).read_text())
failed = [claim for claim in claims if not eval(claim, {"near": near, **kernels})]
if failed or not claims:
    sys.exit("\n".join([*failed, *(f"{name}: {k.us} us, {k.first} first, {k.limiter}" for name, k in kernels.items())]))
