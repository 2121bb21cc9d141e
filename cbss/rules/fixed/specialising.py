"""Takes out of a program what integers need not compute."""

from dataclasses import replace
from typing import Any

from ..graph import Graph
from ..operations import needed
from ..program import ROOTS, Program
from ..values import Value, apply, node


def _rebuilt(program: Program, settings: list[float], reads: dict[int, Any]) -> Program:
    """With the settings as constants. `reads` gives each real of the state a constant, as a float,
    or the number of the real that is read for it."""
    graph, cells = Graph(program.real_dtype), []
    for k, (name, *given) in enumerate(program.nodes):
        graph.line = program.lines[k] if program.lines else ""
        if name == "state":
            read = reads[given[0]]
            cells.append(read if type(read) is float else Value(graph, graph.put(name, read)))
        elif name == "input":
            cells.append(Value(graph, graph.put(name, *given)))
        elif name in ("constant", "setting"):
            cells.append(float(settings[given[0]] if name == "setting" else given[0]))
        else:
            cells.append(apply(name, *(cells[operand] for operand in given)))
    roots: dict[str, Any] = {
        name: tuple(node(graph, cells[k]) for k in getattr(program, name)) for name in ROOTS
    }
    return replace(
        program, settings=(), nodes=tuple(graph.nodes), lines=tuple(graph.lines), **roots
    )


def specialised(program: Program, settings: list[float]) -> Program:
    """For these settings. An entry of the state that never changes, such as a unit diagonal,
    becomes a constant. One that always equals another, as in a symmetric matrix, is read from that.

    At first all are taken to be so, and each round keeps only what the last has borne out.
    """
    first = _rebuilt(program, settings, {k: k for k in range(len(program.start))})
    starts = [float(first.nodes[k][1]) for k in first.start]
    slots = [slot for slot, place in enumerate(program.places) for _ in place]
    reads: dict[int, Any] = dict(enumerate(starts))
    while True:
        found = _rebuilt(program, settings, reads)
        alike: dict[Any, int] = {}
        borne_out: dict[int, Any] = {}
        for k, root in enumerate(found.update):
            if type(reads[k]) is float and found.nodes[root] == ("constant", starts[k]):
                borne_out[k] = reads[k]
            else:
                borne_out[k] = alike.setdefault((slots[k], repr(reads[k]), starts[k], root), k)
        if repr(borne_out) == repr(reads):
            return found
        reads = borne_out


def step_of(program: Program) -> list[int]:
    """The nodes that one sample computes."""
    return needed(program.nodes, program.output + program.update)
