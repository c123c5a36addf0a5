#!/usr/bin/env python3
"""Measures `check` with temporal properties and with actions, against `explore` of the same model and against SPIN."""

import argparse
import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown import figure, table, verdict
from models import HERE, ROOT, BenchError
from peers import ENV, spin_flags
from process import Finished, measure
from rpoo import INCOMPLETE, build_release

ELECTS = "assume progress;\nltl elects: eventually(node[N - 1].status == Knows(N - 1));\n"
ELECTS_IN_PROMELA = "ltl elects { <> (status[N - 1] == KNOWS + N - 1) }\n"
NODES = 11
TIMES_SPIN = 6
SETS_OVER_ARRAYS = 2
PAXOS_STATES = 10_000_000


@dataclass(frozen=True)
class Subject:
    title: str
    model: Path
    defines: Sequence[str]
    # What is added to the model.
    lines: str = ""


@dataclass(frozen=True)
class Run:
    states: int
    wall_s: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    rpoo: Path
    folder: Path
    repeat: int

    def best(self, subject: Subject, *commands: Sequence[str]) -> list[Run]:
        """The fastest run of each command. They take turns, so that other load on the machine meets all alike."""
        model = self.folder / "model.rpoo"
        model.write_text(subject.model.read_text(encoding="utf-8") + subject.lines, encoding="utf-8")
        flags = [str(model), "--json", "--threads=1", *(f"-D{define}" for define in subject.defines)]
        rounds = [
            [measure([str(self.rpoo), *it, *flags], ROOT, None, (0, INCOMPLETE)) for it in commands]
            for _ in range(self.repeat)
        ]
        return [_run(min(runs, key=lambda run: run.wall_s)) for runs in zip(*rounds, strict=True)]

    def spin(self, states: int) -> Finished:
        """Its search for acceptance cycles in `election`, with the advantages that `peers.py` gives it."""
        shutil.copy(HERE / "each.h", self.folder)
        twin = (HERE / "election.pml").read_text(encoding="utf-8") + ELECTS_IN_PROMELA
        (self.folder / "twin.pml").write_text(twin, encoding="utf-8")
        flags = [flag for flag in spin_flags().split() if flag not in ("-DSAFETY", "-DNOCLAIM")]
        measure(["spin", f"-DN={NODES}", "-a", "twin.pml"], self.folder)
        measure(["gcc", *flags, "-DNOREDUCE", "pan.c", "-o", "pan"], self.folder)
        search = ["./pan", "-a", "-n", "-b", "-m100000", f"-w{(2 * states).bit_length()}"]
        runs = [measure(search, self.folder, ENV) for _ in range(self.repeat)]
        if not all(re.search(r"errors: 0\n", run.output) for run in runs):
            raise BenchError(f"SPIN does not prove the property:\n{runs[0].output[-2000:]}")
        return min(runs, key=lambda run: run.wall_s)


def _run(finished: Finished) -> Run:
    report = json.loads(finished.output)
    if not report["complete"] and report["states"] != PAXOS_STATES:
        raise BenchError("rpoo has not finished a search")
    return Run(report["states"], finished.wall_s, finished.peak_mb)


def against_explore(bench: Bench) -> str:
    election = Subject(f"`election`, `N={NODES}`, `ltl`", HERE / "election.rpoo", [f"N={NODES}"], ELECTS)
    subjects = [
        (election, ["check", "--no-reduce"], 2.5),
        (Subject("`ewd840`, `N=9`", HERE / "models" / "ewd840.rpoo", ["N=9"]), ["check"], 2.5),
        (
            Subject("`production_cell`, `BLANKS=20`", ROOT / "examples/production_cell.rpoo", ["BLANKS=20"]),
            ["check"],
            1.5,
        ),
    ]
    rows, checks = [], []
    for subject, command, most_time in subjects:
        explore, check = bench.best(subject, ["explore"], command)
        time, memory = check.wall_s / explore.wall_s, check.peak_mb / explore.peak_mb
        figures = map(figure, (explore.wall_s, explore.peak_mb, check.wall_s, check.peak_mb))
        ratios = [
            f"{figure(time)} ({most_time}: {verdict(time <= most_time)})",
            f"{figure(memory)} (2: {verdict(memory <= 2)})",
        ]
        rows.append([subject.title, f"{explore.states:,}", *figures, *ratios])
        checks.append(check)
    head = ["Model", "States", "`explore`, s", "MB", "`check`, s", "MB", "Time ratio", "Memory ratio"]
    spin = bench.spin(checks[0].states)
    times = spin.wall_s / checks[0].wall_s
    peer = f"SPIN's `-a` takes {figure(spin.wall_s)} s and {figure(spin.peak_mb)} MB on `election`"
    ratio = f"{figure(times)} times as long ({TIMES_SPIN}: {verdict(times >= TIMES_SPIN)})"
    return f"{table('Against explore', head, rows)}\n{peer}: {ratio}.\n"


def sets_against_arrays(bench: Bench) -> str:
    models = (HERE / "models" / f"paxos_{form}.rpoo" for form in ("arrays", "sets"))
    command = ["explore", f"--max-states={PAXOS_STATES}"]
    arrays, sets = (bench.best(Subject("", model, ["BALLOTS=4"]), command)[0] for model in models)
    if arrays.states != sets.states:
        raise BenchError(f"the two forms of Paxos have {arrays.states} and {sets.states} states")
    ratio = sets.wall_s / arrays.wall_s
    row = [f"{sets.states:,}", *map(figure, (arrays.wall_s, sets.wall_s, ratio)), verdict(ratio <= SETS_OVER_ARRAYS)]
    return table("Paxos", ["States", "Arrays, s", "A set of structs, s", "Ratio", f"At most {SETS_OVER_ARRAYS}"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--repeat", type=int, default=3, help="run each this many times and keep the best")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="rpoo-bench-") as folder:
        bench = Bench(options.rpoo.resolve() if options.rpoo else build_release(), Path(folder), options.repeat)
        for part in (against_explore, sets_against_arrays):
            print(part(bench), flush=True)


if __name__ == "__main__":
    main()
