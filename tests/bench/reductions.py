#!/usr/bin/env python3
"""Runs `rpoo check` with its reductions beside SPIN with its partial-order reduction, and prints Markdown tables."""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from markdown import figure, table
from models import HERE, ROOT, BenchError, Case, load_cases
from peers import ENV, spin_flags
from process import measure
from rpoo import build_release

WITH_TWINS = ["commit", "election", "couriers"]

COMMIT = (("N", "7"), ("DOUBTERS", "3"))
# A name, a model of this folder with its constants, and what is added to it.
OBSERVED = [
    ("commit, one `ltl` line", "commit", COMMIT, "assume progress; ltl ends: eventually(coordinator.acks == N);"),
    ("commit, one empty action", "commit", COMMIT, "action Nothing { role idle { } } run Nothing;"),
    (
        "election, one `ltl` line",
        "election",
        (("N", "11"),),
        "assume progress; ltl elects: eventually(node[N - 1].status == Knows(N - 1));",
    ),
]

CLIENTS = [32, 128, 256, 1280]


@dataclass(frozen=True)
class Run:
    states: int
    search_s: float
    build_s: float = 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, metavar="PATH", help="the binary to measure (default: build one)")
    parser.add_argument("--sizes", default="medium,large", help="some of small,medium,large (default: medium,large)")
    parser.add_argument("--copies", default="3", metavar="N", help="COPIES of the conference model (default: 3)")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="run rpoo N times and keep the best")
    arguments = parser.parse_args()
    binary = arguments.rpoo.resolve() if arguments.rpoo else build_release()
    cases = [case for case in load_cases() if case.size in arguments.sizes.split(",")]
    models = {str(case): (HERE / f"{case.model}.rpoo", case.defines) for case in cases}
    models["conference"] = (ROOT / "examples/conference.rpoo", (("COPIES", arguments.copies),))

    with tempfile.TemporaryDirectory(prefix="rpoo-bench-") as folder:
        for index, (name, base, defines, addition) in enumerate(OBSERVED):
            observed = Path(folder, f"observed{index}.rpoo")
            observed.write_text((HERE / f"{base}.rpoo").read_text() + addition)
            models[name] = (observed, defines)
        reduced, rows = {}, []
        for name, (model, defines) in models.items():
            reduced[name], exact = (
                _check(binary, model, defines, flags, arguments.repeat) for flags in ([], ["--no-reduce"])
            )
            times = [exact.search_s, reduced[name].search_s, reduced[name].search_s / exact.search_s]
            rows.append([name, f"{exact.states:,}", f"{reduced[name].states:,}", *map(figure, times)])
        head = ["Model", "States", "States searched", "`--no-reduce`, s", "`check`, s", "Time ratio"]
        print(table("With and without reductions", head, rows), flush=True)
        print(_many_objects(binary, arguments.repeat), flush=True)
    print(_against_spin([case for case in cases if case.model in WITH_TWINS], reduced))


def _many_objects(binary: Path, repeat: int) -> str:
    """A state grows with the clients, so the time for each state and client should stay about the same."""
    model = HERE / "models" / "lock.rpoo"
    rows = []
    for clients in CLIENTS:
        run = _check(binary, model, [("N", str(clients))], [], repeat)
        times = [run.search_s, 1e6 * run.search_s / run.states / clients]
        rows.append([f"{clients:,}", f"{run.states:,}", *map(figure, times)])
    head = ["Clients of a lock", "States", "`check`, s", "For each state and client, microseconds"]
    return table("Many interchangeable objects", head, rows)


def _against_spin(cases: list[Case], reduced: dict[str, Run]) -> str:
    rows, ratios = [], []
    for case in cases:
        spin, own_s = _spin(case), reduced[str(case)].search_s
        ratios.append((spin.search_s / own_s, (spin.build_s + spin.search_s) / own_s))
        rows.append([str(case), f"{spin.states:,}", *map(figure, [spin.search_s, spin.build_s, own_s, *ratios[-1]])])
    means = [figure(statistics.geometric_mean(column)) for column in zip(*ratios, strict=True)]
    head = ["Model", "SPIN's states", "Its search, s", "Its build, s", "rpoo, s", "Search", "Source to verdict"]
    return table("Against SPIN", head, [*rows, ["Geometric mean", "", "", "", "", *means]])


def _check(binary: Path, model: Path, defines: Iterable[tuple[str, str]], flags: list[str], repeat: int) -> Run:
    command = [str(binary), "check", str(model), "--json", "--threads=1", *flags]
    runs = [measure([*command, *(f"-D{name}={value}" for name, value in defines)], ROOT) for _ in range(repeat)]
    return Run(json.loads(runs[0].output)["states"], min(run.wall_s for run in runs))


def _spin(case: Case) -> Run:
    """A first search tells how large a table the second one needs."""
    with tempfile.TemporaryDirectory(prefix="rpoo-peer-") as name:
        folder = Path(name)
        shutil.copy(HERE / "processes" / f"{case.model}.pml", folder)
        shutil.copy(HERE / "each.h", folder)
        generate = ["spin", *(f"-D{name}={value}" for name, value in case.defines), "-a", f"{case.model}.pml"]
        build_s = measure(generate, folder).wall_s
        build_s += measure(["gcc", *spin_flags().split(), "pan.c", "-o", "pan"], folder).wall_s
        searches = [_pan(case, folder, case.states)]
        if 4 * searches[0].states < case.states:
            searches.append(_pan(case, folder, searches[0].states))
    return Run(searches[0].states, min(search.search_s for search in searches), build_s)


def _pan(case: Case, folder: Path, states: int) -> Run:
    search = measure(["./pan", "-E", "-n", "-b", "-m100000", f"-w{(2 * states).bit_length()}"], folder, ENV)
    found = re.search(r"errors: 0\n.*?(\S+) states, stored", search.output, re.DOTALL)
    if not found or "not completed" in search.output:
        raise BenchError(f"spin did not finish {case} cleanly:\n{search.output[-2000:]}")
    return Run(int(float(found[1])), search.wall_s)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
