#!/usr/bin/env python3
"""Measures test synthesis against plain exploration of the same model, and prints the ratios with their targets."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown import figure, table, verdict
from models import HERE, ROOT, BenchError
from process import Finished, measure
from rpoo import INCOMPLETE, build_release

CONFERENCE = str(ROOT / "examples" / "conference.rpoo")
STORE = str(HERE / "key_value_store.rpoo")
SCALED = [CONFERENCE, "-DCOPIES=3"]
# The states of each complete test graph of the scaled conference model.
GRAPHS = {"master_slave": 1_089_505, "itinerary": 2_433_371, "branching": 1_093_657, "move_error": 2_275_228}
# A run that takes under a second is repeated this many times more, since noise weighs more on it.
SHORT_REPEAT = 5

Row = list[str]


@dataclass(frozen=True)
class Bench:
    binary: Path
    repeat: int

    def run(self, arguments: Sequence[str], threads: int = 1, repeat: int = 1) -> Finished:
        """The fastest of some runs."""
        command = [str(self.binary), *arguments, "--json", f"--threads={threads}"]
        runs = [measure(command, ROOT, exit_codes=(0, INCOMPLETE)) for _ in range(self.repeat * repeat)]
        return min(runs, key=lambda run: run.wall_s)

    def complete_graph(self, purpose: str, threads: int) -> Finished:
        run = self.run(["synth", *SCALED, "--complete", "--purpose", purpose], threads)
        states = [test["states"] for test in json.loads(run.output)["tests"]]
        if states != [GRAPHS[purpose]]:
            raise BenchError(f"the complete test graph of {purpose} has {states} states, not {GRAPHS[purpose]}")
        return run


def graph(bench: Bench) -> Iterator[Row]:
    explored = bench.run(["explore", *SCALED])
    alone = bench.complete_graph("master_slave", 1)
    shared = bench.complete_graph("master_slave", 2)
    yield _at_most("Complete test graph, `COPIES=3`, s", alone.wall_s, explored.wall_s, 1.5)
    yield _at_most("The same, MB", alone.peak_mb, explored.peak_mb, 2)
    gain = alone.wall_s / shared.wall_s
    figures = map(figure, (alone.wall_s, shared.wall_s, gain))
    yield ["The same on one thread against two, s", *figures, "at least 1.5", verdict(gain >= 1.5)]


def other_graphs(bench: Bench) -> Iterator[Row]:
    explored = bench.run(["explore", *SCALED])
    for purpose in list(GRAPHS)[1:]:
        run = bench.complete_graph(purpose, 1)
        yield _untargeted(f"Complete test graph of `{purpose}`, s", run.wall_s, explored.wall_s)
        yield _untargeted("The same, MB", run.peak_mb, explored.peak_mb)


def suite(bench: Bench) -> Iterator[Row]:
    explored = bench.run(["explore", CONFERENCE], repeat=SHORT_REPEAT)
    run = bench.run(["synth", CONFERENCE, "--cover", "all-du-pairs"], repeat=SHORT_REPEAT)
    if not json.loads(run.output)["complete"]:
        raise BenchError("the suite of the default conference model is incomplete")
    yield _at_most("`--cover all-du-pairs`, s", run.wall_s, explored.wall_s, 10)


def large_suite(bench: Bench) -> Iterator[Row]:
    run = bench.run(["synth", *SCALED, "--cover", "all-du-pairs"])
    left = sum(entry["reason"] in ("missed", "unknown") for entry in json.loads(run.output)["open"])
    name = f"`--cover all-du-pairs`, `COPIES=3`, missed or unknown ({figure(run.wall_s)} s, {figure(run.peak_mb)} MB)"
    yield [name, str(left), "", "", "none", verdict(left == 0)]


def guided(bench: Bench) -> Iterator[Row]:
    explored = bench.run(["explore", STORE, "--max-states", "1000000"], repeat=SHORT_REPEAT)
    run = bench.run(["synth", STORE, "--purpose", "aba"], repeat=SHORT_REPEAT)
    if [len(test["shortest"]) for test in json.loads(run.output)["tests"]] != [12]:
        raise BenchError("the test for aba does not have 12 steps")
    yield _at_most("Purpose `aba` against a million states, s", run.wall_s, explored.wall_s, 1)


def chain(bench: Bench) -> Iterator[Row]:
    def seconds(length: int) -> float:
        edges = "".join(f"({at}, i, {at + 1})\n({at}, !a, {at + 1})\n" for at in range(length))
        with tempfile.TemporaryDirectory(prefix="rpoo-bench-") as folder:
            path = Path(folder) / "chain.aut"
            path.write_text(f"des (0, {2 * length}, {length + 1})\n{edges}", encoding="utf-8")
            return bench.run(["conforms", str(path), str(path)]).wall_s

    yield _at_most("`conforms` on 10^6 internal steps against 10^5, s", seconds(10**6), seconds(10**5), 15)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part for part in (graph, suite, large_suite, guided, chain, other_graphs)
}


def _untargeted(name: str, measured: float, against: float) -> Row:
    return [name, *map(figure, (measured, against, measured / against)), "", ""]


def _at_most(name: str, measured: float, against: float, target: float) -> Row:
    return [*_untargeted(name, measured, against)[:-2], f"at most {target}", verdict(measured / against <= target)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--repeat", type=int, default=1, help="run everything this many times and keep the best")
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=list(PARTS)[:-1], help="all but the last by default"
    )
    options = parser.parse_args()
    bench = Bench(options.rpoo.resolve() if options.rpoo else build_release(), options.repeat)
    rows: list[Row] = []
    try:
        for part in options.parts:
            rows.extend(PARTS[part](bench))
    finally:
        print(table("Test synthesis", ["Work", "Measured", "Against", "Ratio", "Target", "Result"], rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
