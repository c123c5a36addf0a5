"""Builds and runs the verifiers of SPIN and Rumur, with every advantage that keeps them exact."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from models import HERE, BenchError, Case
from process import measure

# On one thread SPIN is fastest depth first, except where the stack would hold nearly every state.
SPIN_BREADTH_FIRST = {"philosophers"}
# Depth first, these need a stack in proportion to their states.
SPIN_DEEP = {"filter"}
# These twins take one step to set their variables up, which adds a state.
SPIN_EXTRA_STATES = {"couriers": 1}
# Lets gcc fold Rumur's general bit-field accessors into each use.
INLINE_ALL = (
    "-fwhole-program -finline-limit=100000 --param=inline-unit-growth=10000"
    " --param=large-function-growth=10000 --param=large-function-insns=1000000"
)
# Asks glibc to put the verifier's heap on huge pages.
ENV = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


@dataclass(frozen=True)
class PeerRun:
    build_s: float
    search_s: float
    peak_mb: float


@dataclass(frozen=True)
class Plan:
    build: list[list[str]]
    search: list[str]
    # Matches the report of a search that ended cleanly, and captures its states and transitions.
    report: str
    # What the report must say.
    counts: tuple[str, str]


def run_peer(peer: str, case: Case, threads: int, repeat: int) -> PeerRun:
    """The best of `repeat` builds and searches."""
    with tempfile.TemporaryDirectory(prefix="rpoo-peer-") as name:
        folder = Path(name)
        plan = PEERS[peer](case, threads, folder)
        build_s = min(sum(measure(step, folder, ENV).wall_s for step in plan.build) for _ in range(repeat))
        searches = [measure(plan.search, folder, ENV) for _ in range(repeat)]
    for search in searches:
        found = re.search(plan.report, search.output, re.DOTALL)
        if not found:
            raise BenchError(f"{peer} did not finish {case} cleanly:\n{search.output[-2000:]}")
        if found.groups() != plan.counts:
            raise BenchError(f"{peer} counts {found.groups()} for {case}, but models.tsv means {plan.counts}")
    return PeerRun(build_s, min(search.wall_s for search in searches), min(search.peak_mb for search in searches))


def _slots_log2(states: int) -> int:
    """A table between a quarter and half full."""
    return max(12, (2 * states).bit_length())


def spin_flags() -> str:
    """For gcc."""
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4 >> 20
    return f"-O3 -march=native -w -DSAFETY -DNOFAIR -DNOCLAIM -DNOBOUNDCHECK -DMURMUR -DMEMLIM={memory_mb}"


def _spin(case: Case, threads: int, folder: Path) -> Plan:
    for name in (f"{case.model}.pml", "each.h"):
        shutil.copy(HERE / name, folder)
    flags = f"{spin_flags()} -DNOREDUCE"
    depth = 100_000 + (case.states // 2 if case.model in SPIN_DEEP and threads == 1 else 0)
    # -b makes it an error to reach the depth limit.
    search = ["./pan", "-E", "-n", "-b", f"-m{depth}", f"-w{_slots_log2(case.states)}"]
    if threads > 1:
        flags += " -DBFS_PAR -DNO_HC"  # Without NO_HC it stores hashes, not states.
        search.append(f"-u{threads}")
    else:
        flags += " -DNOCOMP -DBFS" if case.model in SPIN_BREADTH_FIRST else " -DNOCOMP"
    build = [
        ["spin", *(f"-D{name}={value}" for name, value in case.defines), "-a", f"{case.model}.pml"],
        ["gcc", *flags.split(), "pan.c", "-o", "pan"],
    ]
    # SPIN prints eight digits, and counts reaching the initial state as a transition.
    extra = SPIN_EXTRA_STATES.get(case.model, 0)
    counts = (f"{case.states + extra:.8g}", f"{case.transitions + extra + 1:.8g}")
    return Plan(build, search, r"errors: 0\n.*?(\S+) states, stored.*?(\S+) transitions \(", counts)


def _rumur(case: Case, threads: int, folder: Path) -> Plan:
    text = (HERE / f"{case.model}.m").read_text(encoding="utf-8")
    for name, value in case.defines:
        text = re.sub(rf"(?m)^  {name}: .*?;", f"  {name}: {value};", text, count=1)
    (folder / "model.m").write_text(text, encoding="utf-8")
    generate = (
        f"rumur --quiet --threads {threads} --deadlock-detection off --symmetry-reduction off"
        " --scalarset-schedules off --counterexample-trace off --value-type int32_t --output model.c model.m"
    ).split()
    # The capacity is given in bytes, so the size of a state must be known first.
    measure(generate, folder, ENV)
    bits = re.search(r"STATE_SIZE_BITS = (\d+)", (folder / "model.c").read_text(encoding="utf-8"))
    if not bits:
        raise BenchError("this version of rumur does not write STATE_SIZE_BITS")
    capacity = 8 * ((int(bits[1]) + 7) // 8) << _slots_log2(case.states)
    build = [
        [*generate, "--set-capacity", str(capacity)],
        f"gcc -std=c11 -O3 -march=native -mcx16 -w -DNDEBUG {INLINE_ALL} model.c -o model -lpthread".split(),
    ]
    report = r"No error found.*?(\d+) states, (\d+) rules fired in"
    return Plan(build, ["./model"], report, (str(case.states), str(case.transitions)))


PEERS: dict[str, Callable[[Case, int, Path], Plan]] = {"spin": _spin, "rumur": _rumur}
