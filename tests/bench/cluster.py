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
from models import HERE, ROOT, BenchError, Case, load_cases
from process import measure
from rpoo import build_release

TARGET = 1.5


@dataclass(frozen=True)
class Run:
    wall_s: float
    # Of all processes together.
    cpu_s: float
    peak_mb: float
    bytes_sent: int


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


def row(binary: Path, case: Case, processes: int, repeat: int) -> list[str]:
    # The two take turns, so that other load on the machine meets both alike.
    pairs = [(explore(binary, case, 1), explore(binary, case, processes)) for _ in range(repeat)]
    one, many = (min(runs, key=lambda run: run.wall_s) for runs in zip(*pairs, strict=True))
    ratio = many.wall_s / one.wall_s
    for_a_state = (one.cpu_s * 1e9, many.cpu_s * 1e9, many.bytes_sent, many.peak_mb * 2**20)
    return [
        str(case),
        *map(figure, (one.wall_s, many.wall_s, ratio)),
        verdict(ratio <= TARGET) if processes == 2 else "",
        *(figure(total / case.states) for total in for_a_state),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--models", help="some of the models, separated by commas")
    parser.add_argument("--sizes", default="large", help="some of small, medium and large")
    parser.add_argument("--processes", type=int, default=2, help="how many share the search")
    parser.add_argument("--repeat", type=int, default=3, help="run each this many times and keep the best")
    options = parser.parse_args()
    binary = options.rpoo.resolve() if options.rpoo else build_release()
    cases = [case for case in load_cases() if case.size in options.sizes.split(",")]
    cases = [case for case in cases if not options.models or case.model in options.models.split(",")]
    head = ["Model", "One, s", "Cluster, s", "Ratio", f"At most {TARGET}"]
    head += ["CPU of one, ns/state", "CPU of cluster, ns/state", "Sent, B/state", "Memory, B/state"]
    rows = (row(binary, case, options.processes, options.repeat) for case in cases)
    print(table(f"{options.processes} processes", head, rows))


if __name__ == "__main__":
    main()
