"""Prints the path and the type of each value in a file of results. A measurement goes by its name and unit."""

import json
import sys


def fields(value, path):
    if isinstance(value, dict):
        if "name" in value:
            path += f"[{value['name']},{value['unit']}]"
        return {field for key, member in value.items() for field in fields(member, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path} list"}.union(*(fields(item, path) for item in value))
    return {f"{path} {'text' if isinstance(value, str) else 'number'}"}


with open(sys.argv[1]) as file:
    print(*sorted(fields(json.load(file), "")), sep="\n")
