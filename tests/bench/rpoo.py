"""Builds and runs rpoo."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from models import HERE, ROOT, BenchError, Case
from process import Finished, measure

INCOMPLETE = 3


@dataclass(frozen=True)
class Exploration:
    states: int
    transitions: int
    complete: bool
    wall_s: float
    compile_s: float
    search_s: float
    peak_mb: float

    @property
    def ns_per_transition(self) -> float:
        return self.search_s / self.transitions * 1e9


def build_release() -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bin=rpoo", "--message-format=json-render-diagnostics"]
    done = subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE, check=False)
    executables = [path for line in done.stdout.splitlines() if (path := json.loads(line).get("executable"))]
    if done.returncode != 0 or not executables:
        raise BenchError("cargo could not build rpoo")
    return Path(executables[-1])


@dataclass(frozen=True)
class Rpoo:
    """Runs everything `repeat` times, and keeps the fastest run."""

    binary: Path
    repeat: int

    def explore_case(self, case: Case, threads: int) -> Exploration:
        return self.explore(HERE / f"{case.model}.rpoo", case.defines, threads, (case.states, case.transitions))

    def explore(
        self, model: Path, defines: Iterable[tuple[str, str]], threads: int, counts: tuple[int, int] | None
    ) -> Exploration:
        """Unless `counts` says what it must find, it may stop at the limit of memory."""
        runs = [_exploration(run) for run in self._runs(["explore", str(model)], defines, threads)]
        for run in runs:
            if counts and ((run.states, run.transitions) != counts or not run.complete):
                raise BenchError(f"rpoo counts {run.states, run.transitions} for {model.name}, not {counts}")
        return min(runs, key=lambda run: run.wall_s)

    def _runs(self, arguments: list[str], defines: Iterable[tuple[str, str]], threads: int) -> list[Finished]:
        flags = ["--json", f"--threads={threads}", *(f"-D{name}={value}" for name, value in defines)]
        command = [str(self.binary), *arguments, *flags]
        return [measure(command, ROOT, exit_codes=(0, INCOMPLETE)) for _ in range(self.repeat)]


def _exploration(run: Finished) -> Exploration:
    report = json.loads(run.output)
    if report["violated"]:
        raise BenchError(f"rpoo finds the invariants {report['violated']} broken")
    return Exploration(
        states=report["states"],
        transitions=report["transitions"],
        complete=report["complete"],
        wall_s=run.wall_s,
        compile_s=report["compile_s"],
        search_s=report["search_s"],
        peak_mb=run.peak_mb,
    )
