#!/usr/bin/env python3
"""Holds rpoo to a table of `.aut` files with known sizes, and measures how minimisation grows with a graph."""

import argparse
import csv
import json
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from markdown import figure, table
from models import BenchError
from rpoo import build_release

EQUIVALENCES = ["strong", "branching"]
Edges = Iterator[tuple[int, str, int]]


def explore(rpoo: Path, *arguments: str | Path) -> str:
    """`states/transitions`, or `-` for a file that is refused."""
    done = subprocess.run([rpoo, "explore", "--json", *arguments], text=True, capture_output=True, check=False)
    if done.returncode == 2:
        return "-"
    if done.returncode != 0:
        raise BenchError(f"explore {arguments} ended with {done.returncode}:\n{done.stderr}")
    return "{states}/{transitions}".format_map(json.loads(done.stdout))


def checked_row(rpoo: Path, folder: Path, row: dict[str, str], written: Path) -> list[str]:
    whole = "-" if row["strong"] == "-" else f"{row['states']}/{row['transitions']}"
    cases = [([], whole), *((["--minimize", name], row[name]) for name in EQUIVALENCES)]
    for flags, expected in cases:
        found = explore(rpoo, folder / row["file"], *flags, "-o", written)
        read_back = found if found == "-" else explore(rpoo, written)
        if (found, read_back) != (expected, expected):
            raise BenchError(f"{row['file']} {flags}: expected {expected}, found {found}, read back {read_back}")
    return [row["file"], *(expected for _, expected in cases)]


def chain(states: int) -> Edges:
    """Each round of a naive refinement splits off one state."""
    for state in range(states - 1):
        yield state, "i" if state % 2 else "a", state + 1


def tangle(states: int) -> Edges:
    """Internal steps lead only forward, so that no internal loop lets the graph collapse."""
    chance = random.Random(0)
    for state in range(states - 1):
        yield state, chance.choice("abi"), state + 1
        yield state, chance.choice("abc"), chance.randrange(states)
        yield state, chance.choice("bci"), chance.randrange(state + 1, states)


def cpu_seconds(rpoo: Path, *arguments: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if explore(rpoo, *arguments) == "-":
        raise BenchError(f"explore {arguments} refused its file")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def timed_row(rpoo: Path, shape: Callable[[int], Edges], states: int, path: Path) -> list[str]:
    lines = [f"({source}, {label}, {target})\n" for source, label, target in shape(states)]
    path.write_text(f"des (0, {len(lines)}, {states})\n" + "".join(lines))
    times = [cpu_seconds(rpoo, path, "--minimize", name) for name in EQUIVALENCES]
    return [shape.__name__, f"{states:,}", f"{len(lines):,}", *map(figure, times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--table", type=Path, help="check the files beside this table, and measure nothing")
    parser.add_argument("--states", default="10000,100000,1000000", help="the sizes of the generated graphs")
    options = parser.parse_args()
    rpoo = options.rpoo.resolve() if options.rpoo else build_release()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "graph.aut"
        if options.table:
            known = csv.DictReader(options.table.read_text().splitlines(), delimiter="\t")
            rows = [checked_row(rpoo, options.table.parent, row, scratch) for row in known]
            print(table("As expected", ["File", "Whole", "Strong", "Branching"], rows))
        else:
            sizes = [int(states) for states in options.states.split(",")]
            rows = [timed_row(rpoo, shape, states, scratch) for shape in (chain, tangle) for states in sizes]
            print(table("Minimisation", ["Graph", "States", "Transitions", "Strong, s", "Branching, s"], rows))


if __name__ == "__main__":
    main()
