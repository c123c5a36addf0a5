#!/usr/bin/env python3
"""Measures a search over several processes of one thread each, on loopback, against one process of one thread."""

import argparse
import json
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from markdown import figure, table, verdict
from models import HERE, ROOT, SIZES, BenchError, Case, load_cases
from process import measure
from rpoo import build_release

TARGET = 1.5
# The largest cluster that is run, and the machines that the estimate assumes.
MANY = 16
MACHINE_BYTES = 64 * 2**30
NETWORK_BYTES_PER_S = 1e9 / 8


@dataclass(frozen=True)
class Run:
    wall_s: float
    # Of all processes together.
    cpu_s: float
    peak_mb: float
    bytes_sent: int


@dataclass(frozen=True)
class Costs:
    """Of one state, over all processes."""

    cpu_s: float
    sent_bytes: float
    memory_bytes: float


def free_addresses(count: int) -> str:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return ",".join(f"127.0.0.1:{bound.getsockname()[1]}" for bound in sockets)


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def explore(binary: Path, case: Case, processes: int) -> Run:
    """One process runs without `--cluster`."""
    command = [str(binary), "explore", str(HERE / f"{case.model}.rpoo"), "--json", "--threads=1"]
    command += [f"-D{name}={value}" for name, value in case.defines]
    addresses = free_addresses(processes)
    ranks = [[*command, f"--cluster={addresses}", f"--rank={rank}"] for rank in range(processes)]
    start, cpu_before = time.perf_counter(), cpu_of_children()
    with ThreadPoolExecutor(processes) as pool:
        finished = list(pool.map(lambda rank: measure(rank, ROOT), ranks if processes > 1 else [command]))
    wall_s, cpu_s = time.perf_counter() - start, cpu_of_children() - cpu_before
    report = json.loads(finished[0].output)
    if (report["states"], report["transitions"]) != (case.states, case.transitions):
        raise BenchError(f"{processes} processes count {report['states'], report['transitions']} for {case}")
    sent = report["cluster"]["bytes_sent"] if processes > 1 else 0
    return Run(wall_s, cpu_s, sum(rank.peak_mb for rank in finished), sent)


def row(binary: Path, case: Case, repeat: int) -> list[str]:
    # The two take turns, so that other load on the machine meets both alike.
    pairs = [(explore(binary, case, 1), explore(binary, case, 2)) for _ in range(repeat)]
    one, two = (min(runs, key=lambda run: run.wall_s) for runs in zip(*pairs, strict=True))
    ratio = two.wall_s / one.wall_s
    return [
        str(case),
        *map(figure, (one.wall_s, two.wall_s, ratio)),
        verdict(ratio <= TARGET),
        figure(two.bytes_sent / case.states),
    ]


def costs(binary: Path, case: Case, processes: int) -> Costs:
    run = explore(binary, case, processes)
    return Costs(run.cpu_s / case.states, run.bytes_sent / case.states, run.peak_mb * 2**20 / case.states)


def estimate(machines: int, few: Costs, many: Costs) -> list[str]:
    """Memory is that of few processes, since the fixed needs of many hide what a state takes."""
    held_by_one = MACHINE_BYTES / few.memory_bytes
    sent_bytes = many.sent_bytes * (1 - 1 / machines) / (1 - 1 / MANY)
    work_s, wire_s = held_by_one * many.cpu_s, held_by_one * sent_bytes / NETWORK_BYTES_PER_S
    minutes = (seconds / 60 for seconds in (work_s, wire_s, work_s + wire_s))
    return [str(machines), figure(machines * held_by_one / 1e9), *map(figure, minutes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--size", default="large", choices=SIZES)
    parser.add_argument("--repeat", type=int, default=3, help="run each pair this many times and keep the best")
    parser.add_argument("--estimate", default="election", help="the model that the estimate is made for")
    options = parser.parse_args()
    cases = {case.model: case for case in load_cases() if case.size == options.size}
    if options.estimate not in cases:
        parser.error(f"--estimate takes one of {', '.join(cases)}")
    binary = options.rpoo.resolve() if options.rpoo else build_release()

    head = ["Model", "One process, s", "Two, s", "Ratio", f"At most {TARGET}", "Bytes sent for a state"]
    print(table("Two processes", head, (row(binary, case, options.repeat) for case in cases.values())), flush=True)

    case = cases[options.estimate]
    measured = {processes: costs(binary, case, processes) for processes in (1, 2, MANY)}
    rows = (
        [str(processes), *map(figure, (it.cpu_s * 1e9, it.sent_bytes, it.memory_bytes))]
        for processes, it in measured.items()
    )
    print(table(f"One state of {case}", ["Processes", "CPU, ns", "Bytes sent", "Bytes of memory"], rows))

    head = ["Machines", "States, billions", "Computing, min", "Sending, min", "In all, min"]
    print(table("Estimate", head, (estimate(machines, measured[2], measured[MANY]) for machines in (16, 64))))


if __name__ == "__main__":
    main()
