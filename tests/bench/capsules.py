#!/usr/bin/env python3
"""Measures the time for a transition of one model as capsules, against the same model written as classes."""

import argparse
from pathlib import Path
from statistics import median

from markdown import figure, table, verdict
from models import HERE
from rpoo import Rpoo, build_release

TARGET = 1.5


def row(rpoo: Rpoo, clients: str, repeat: int) -> list[str]:
    defines = [("N", clients)]
    classes, capsules = [], []
    # The two take turns, so that other load on the machine meets both alike.
    for _ in range(repeat):
        classes.append(rpoo.explore(HERE / "lock_classes.rpoo", defines, 1, None))
        counts = (classes[0].states, classes[0].transitions)
        capsules.append(rpoo.explore(HERE / "lock_capsules.rpoo", defines, 1, counts))
    # Whether a late widening is foreseen differs from run to run, so the best run of each would compare luck.
    as_classes, as_capsules = (median(run.ns_per_transition for run in runs) for runs in (classes, capsules))
    ratio = as_capsules / as_classes
    sizes = [f"{classes[0].states:,}", f"{classes[0].transitions:,}"]
    return [clients, *sizes, *map(figure, (as_classes, as_capsules, ratio)), verdict(ratio <= TARGET)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--clients", default="7,8", help="the sizes of the model")
    parser.add_argument("--repeat", type=int, default=5, help="run each this many times and keep the median")
    options = parser.parse_args()
    rpoo = Rpoo(options.rpoo.resolve() if options.rpoo else build_release(), 1)
    head = ["Clients", "States", "Transitions", "Classes, ns", "Capsules, ns", "Ratio", f"At most {TARGET}"]
    print(table("Capsules", head, (row(rpoo, clients, options.repeat) for clients in options.clients.split(","))))


if __name__ == "__main__":
    main()
