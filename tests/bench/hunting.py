#!/usr/bin/env python3
"""Counts the formulas of huge nets that a plain `check` decides in a few seconds, and measures what hunting costs."""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from contest import Net, Translator, sample
from markdown import figure, table, verdict
from models import HERE, ROOT, BenchError
from process import measure
from rpoo import Rpoo, build_release

SECONDS = 3
SHARE_TO_DECIDE = 60 / 80
MOST_OVERHEAD = 1.1
# Reductions leave too little of the other benchmark models for a hunt to start.
ALL_HOLDS = [
    ("philosophers", ["N=16"]),
    ("philosophers", ["N=18"]),
    ("couriers", ["N=5", "FLAKY=1"]),
    ("couriers", ["N=5", "FLAKY=3"]),
    ("filter", ["N=5", "LEVELS=3"]),
    ("filter", ["N=6", "LEVELS=2"]),
]


def is_decided(rpoo: Rpoo, model: Path, flags: list[str]) -> bool:
    """The time is that of the whole process."""
    command = [str(rpoo.binary), "check", str(model), "--allow-deadlock", "--json", *flags]
    reading_s = measure([str(rpoo.binary), "check", str(model), "--static"], ROOT).wall_s
    run = measure([*command, f"--max-time={max(SECONDS - reading_s, 0.001):.3f}"], ROOT, exit_codes=(0, 1, 3))
    report = json.loads(run.output)
    found = [finding for finding in report["findings"] if finding["name"] == "wanted"]
    if report["complete"] or any(finding["kind"] == "reachable" for finding in found):
        raise BenchError(f"the verdict on {model.stem} is not the contest's")
    return (bool(found) and run.wall_s <= SECONDS) or report.get("reached") == ["wanted"]


def decide(rpoo: Rpoo, net: Net, folder: Path, kind: str, flags: list[str]) -> list[bool]:
    (pnml := folder / f"{net.name}.pnml").write_bytes(net.pnml)
    source = subprocess.run([rpoo.binary, "import", pnml], capture_output=True, text=True, check=True).stdout
    translator = Translator(net, source)
    results = []
    for name, formula in net.formulas.items():
        if f"-{kind}" in name:
            (model := folder / f"{name}.rpoo").write_text(f"{source}\n{translator.declaration(name, formula)}\n")
            results.append(is_decided(rpoo, model, flags))
            print(name, "decided" if results[-1] else "open", file=sys.stderr)
    return results


def decisions(rpoo: Rpoo, nets: list[Net], folder: Path, kind: str, flags: list[str]) -> str:
    results = [decide(rpoo, net, folder, kind, flags) for net in nets]
    rows = [
        [net.name, f"10^{len(str(net.states)) - 1}", f"{sum(own)} of {len(own)}"]
        for net, own in zip(nets, results, strict=True)
    ]
    decided = sum(map(sum, results))
    total = sum(map(len, results))
    rows.append(["All", "", f"{decided} of {total}: {verdict(decided >= SHARE_TO_DECIDE * total)}"])
    return table(f"{kind} formulas decided in {SECONDS} s", ["Net", "States", "Decided"], rows)


def overhead(rpoo: Rpoo, flags: list[str]) -> str:
    rows = []
    for model, defines in ALL_HOLDS:
        command = [str(rpoo.binary), "check", str(HERE / f"{model}.rpoo"), "--allow-deadlock", "--json", *flags]
        runs = [measure([*command, *(f"-D{it}" for it in defines)], ROOT) for _ in range(rpoo.repeat)]
        best = min(runs, key=lambda run: run.wall_s)
        hunt_s = json.loads(best.output)["hunt_s"]
        ratio = best.wall_s / (best.wall_s - hunt_s)
        rows.append(
            [
                " ".join([model, *defines]),
                figure(best.wall_s),
                f"{hunt_s:.3f}",
                f"{ratio:.3f}: {verdict(ratio <= MOST_OVERHEAD)}",
            ]
        )
    return table("Where all holds", ["Model", "Whole process, s", "Hunting, s", "Over the rest"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contest", type=Path, help="the folder with INPUTS/*.tgz and oracle.tar.gz")
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--parts", default="Reachability,LTL,overhead", help="some of these")
    parser.add_argument("--skip", type=int, default=0, help="pass over so many nets, to tune on others than the ten")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="leave the models in this folder")
    options = parser.parse_args()
    rpoo = Rpoo(options.rpoo.resolve() if options.rpoo else build_release(), repeat=3)
    nets = list(islice(sample(options.contest), options.skip, options.skip + 10))
    flags = [f"--threads={options.threads}"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        for part in options.parts.split(","):
            print(
                overhead(rpoo, flags) if part == "overhead" else decisions(rpoo, nets, folder, part, flags), flush=True
            )


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
