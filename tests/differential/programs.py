"""Write a C++ program in the library's idiom from a stream of choices.

Each definition stands on one line, and gives that line as `ID`, so that g++ can name the one it chose.
"""

from dataclasses import dataclass, field

from differential import aggregates, selection


@dataclass
class Program:
    lines: list[str] = field(default_factory=list)
    members: dict[str, str] = field(default_factory=dict)  # role: the type that fills it
    constants: list[str] = field(default_factory=list)  # integral constant expressions
    leaves: list[str] = field(default_factory=list)  # paths in Params
    tiling_fields: list[str] = field(default_factory=list)  # paths in the struct `Laid`


def write_program(random):
    program = Program()
    writer = selection.Writer(random, program.lines)
    writer.declare_vocabulary()
    program.leaves = aggregates.write_params(random, program.lines)
    program.tiling_fields = aggregates.write_tiling(random, program.lines)
    program.members = writer.assemble()
    program.constants = [*writer.overloaded_calls(), *writer.constants(), "sizeof(Laid)", "alignof(Laid)"]
    return program
