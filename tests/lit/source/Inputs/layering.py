"""Usage: layering.py SRC LAYERS. Prints each way in which the sources break the layers that CMake declares."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rows = [line.split() for line in Path(sys.argv[2]).read_text().splitlines()]
layer_in = {folder: name for folder, name, *_ in rows}
uses = {name: used for _, name, *used in rows}


def layer_of(path):
    return next((layer_in[str(folder)] for folder in path.parents if str(folder) in layer_in), None)


def below(layer):
    found, open_layers = set(), [layer]
    while open_layers:
        new = set(uses.get(open_layers.pop(), [])) - found
        found |= new
        open_layers += new
    return found


def namespace_of(path):
    component = path.parts[1 if path.parts[0] == "compiler" else 0]
    return "hone" if component == "support" else f"hone::{component}"


problems = [f"{layer} is part of a cycle" for layer in uses if layer in below(layer)]
for file in sorted(root.rglob("*")):
    path = file.relative_to(root)
    if file.suffix not in (".h", ".cpp") or path.parts[:2] == ("dialect", "include"):
        continue
    text = file.read_text()
    layer = layer_of(path)
    for header in re.findall(r'^#include "(\w+/[^"]+)"', text, re.M):
        if layer_of(Path(header)) not in {layer, *below(layer)}:
            problems.append(f"{path} includes {header}, but {layer} does not use {layer_of(Path(header))}")
    # A .cpp file may open another namespace, for what a library finds by the types of arguments.
    namespaces = re.findall(r"^namespace (hone(?:::\w+)*) \{", text, re.M)
    if namespaces and not f"{namespaces[-1]}::".startswith(namespace_of(path) + "::"):
        problems.append(f"{path} is in {namespaces[-1]}, not {namespace_of(path)}")
print(*problems, sep="\n")
sys.exit(bool(problems))
