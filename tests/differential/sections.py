"""What a feature of a program adds to it besides statements."""

from dataclasses import dataclass, field

from .expressions import Maker


@dataclass
class Sections:
    #: Before the kernel.
    declarations: str = ""
    #: More parameters of the kernel, each with its argument.
    parameters: dict[str, str] = field(default_factory=dict)
    #: At the start and the end of the kernel.
    prologue: str = ""
    epilogue: str = ""
    #: Host code before, between and after the launches.
    setup: str = ""
    changes: list[Maker] = field(default_factory=list)
    cleanup: str = ""
