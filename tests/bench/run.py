#!/usr/bin/env python3
"""Runs rpoo, SPIN and Rumur side by side, verifies their counts, and prints Markdown tables."""

import argparse
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import comparison
import conference
from comparison import Comparison
from models import SIZES, BenchError, Case, load_cases
from peers import PEERS, run_peer
from rpoo import Rpoo, build_release


def main() -> None:
    cases = load_cases()
    arguments = _parser([*dict.fromkeys(case.model for case in cases), "conference"]).parse_args()
    chosen = [case for case in cases if case.model in arguments.models and case.size in arguments.sizes]
    for program in ["time", *([*PEERS, "gcc"] if chosen else []), *([] if arguments.rpoo else ["cargo"])]:
        if not shutil.which(program):
            raise BenchError(f"{program} is not installed")
    rpoo = Rpoo(arguments.rpoo.resolve() if arguments.rpoo else build_release(), arguments.repeat)

    comparisons: list[Comparison] = []
    try:
        comparisons.extend(_compare(rpoo, case, arguments.peer_threads) for case in chosen)
    finally:
        # A failure late in a long run does not take the figures before it along.
        if comparisons:
            print(*comparison.tables(comparisons), sep="\n", flush=True)
    if "conference" in arguments.models:
        print("conference", file=sys.stderr)
        for table in conference.tables(rpoo, arguments.copies, comparisons):
            print(table, flush=True)


def _compare(rpoo: Rpoo, case: Case, peer_threads: int) -> Comparison:
    print(case, file=sys.stderr)
    one_thread, two_threads = rpoo.explore_case(case, 1), rpoo.explore_case(case, 2)
    peers = {peer: run_peer(peer, case, peer_threads, rpoo.repeat) for peer in PEERS}
    return Comparison(case, one_thread, two_threads, peers)


def _parser(models: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rpoo", type=Path, metavar="PATH", help="the binary to measure (default: build one in release mode)")
    add("--models", type=_some_of(models), default=models, help=f"some of {','.join(models)} (default: all)")
    add("--sizes", type=_some_of(SIZES), default=SIZES[1:], help=f"some of {','.join(SIZES)} (default: medium,large)")
    add("--repeat", type=_positive, default=1, metavar="N", help="run everything N times and keep the best")
    add("--peer-threads", type=_positive, default=1, metavar="N", help="threads for SPIN and Rumur (default: 1)")
    add("--copies", type=_positive, default=3, metavar="N", help="COPIES of the scaled conference model (default: 3)")
    return parser


def _some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name.strip() for name in text.split(",")]
        if unknown := [name for name in names if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return names

    return parse


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
