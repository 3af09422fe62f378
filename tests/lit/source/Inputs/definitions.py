"""Usage: definitions.py FOLDER... Prints each name that two files define in one of Hone's namespaces.

A linker keeps one of two inline definitions with the same name, or the first that it finds in its archives, and says
nothing. This relies on clang-format's layout, in which only the members of a namespace start in the first column.
"""

import re
import sys
from pathlib import Path

TYPE = re.compile(
    r"(?:template <[^{;]*?>\s)?(?:struct|class|union|enum(?: class)?) (?:alignas\(.*?\) )?([\w:]+)(?: final)? [:{]"
)
VARIABLE = re.compile(r"inline [^(=;{]*?(\w+)(?:\[\w*\])* ?[={;]")
FUNCTION = re.compile(r"(?!static )[^(=;{]*?([\w:~]+)\(([^;{]*)\)( const)?(?: noexcept)? \{")


def without_names(parameters):
    """`const Form &form, int n = 1` gives `const Form&, int`."""
    types = [re.sub(r"(?<=[ &*])\w+$", "", part.split(" = ")[0].strip()) for part in parameters.split(",")]
    return ", ".join(re.sub(r"\s+(?=[&*]|$)", "", part) for part in types)


def definitions(text):
    namespaces = []
    for line in re.finditer(r"^[a-zA-Z}].*", text, re.M):
        if opening := re.fullmatch(r"namespace ([\w:]*) ?\{", line[0]):
            namespaces.append(opening[1])
        elif line[0].startswith("} // namespace"):
            namespaces.pop()
        elif namespaces and all(namespaces) and namespaces[0].startswith("hone") and line[0][0] != "}":
            if found := TYPE.match(text, line.start()) or VARIABLE.match(text, line.start()):
                yield "::".join([*namespaces, found[1]])
            elif found := FUNCTION.match(text, line.start()):
                yield "::".join([*namespaces, f"{found[1]}({without_names(found[2])}){found[3] or ''}"])


definer, clashes = {}, []
for folder in map(Path, sys.argv[1:]):
    for file in sorted([*folder.rglob("*.h"), *folder.rglob("*.cpp")]):
        path = file.relative_to(folder.parent)
        for name in definitions(file.read_text()):
            if definer.setdefault(name, path) != path:
                clashes.append(f"{definer[name]} and {path} both define {name}")
print(*clashes, sep="\n")
sys.exit(bool(clashes) or not definer)
