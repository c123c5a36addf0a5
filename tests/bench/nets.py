#!/usr/bin/env python3
"""Holds rpoo to a table of PNML nets with known answers, and measures how compile time grows with a net."""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from markdown import figure, table
from models import ROOT, BenchError
from process import measure
from rpoo import Rpoo, build_release

FINDING = 1


def checked_row(rpoo: Rpoo, folder: Path, row: dict[str, str]) -> list[str]:
    net = folder / row["file"]
    run = rpoo.explore(net, [], 1, (int(row["states"]), int(row["transitions"])))
    checked = measure([str(rpoo.binary), "check", str(net), "--json"], ROOT, exit_codes=(0, FINDING))
    result = ", ".join(finding["kind"] for finding in json.loads(checked.output)["findings"]) or "ok"
    if result != ("deadlock" if row["deadlock"] == "true" else "ok"):
        raise BenchError(f"{net.name}: deadlock should be {row['deadlock']}, but the result is {result}")
    return [net.stem, f"{run.states:,}", f"{run.transitions:,}", result, figure(run.wall_s), figure(run.peak_mb)]


def rings(transitions: int) -> Iterator[str]:
    """Ten transitions pass a token round. The other rings are empty, so the search takes no time."""
    yield '<pnml><net id="rings" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="page">'
    for n in range(transitions):
        marking = "" if n else "<initialMarking><text>1</text></initialMarking>"
        following = n - n % 10 + (n + 1) % 10
        yield f'<place id="p{n}">{marking}</place><transition id="t{n}"/>'
        yield f'<arc id="in{n}" source="p{n}" target="t{n}"/><arc id="out{n}" source="t{n}" target="p{following}"/>'
    yield "</page></net></pnml>"


def timed_row(rpoo: Rpoo, transitions: int, path: Path) -> list[str]:
    path.write_text("\n".join(rings(transitions)))
    run = rpoo.explore(path, [], 1, (10, 10))
    return [f"{transitions:,}", *map(figure, (run.compile_s, run.wall_s, run.wall_s / transitions * 1e6))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--table", type=Path, help="check the nets beside this table, and generate none")
    parser.add_argument("--rings", default="100,1000,10000", help="the sizes of the generated nets, in rings of ten")
    options = parser.parse_args()
    rpoo = Rpoo(options.rpoo.resolve() if options.rpoo else build_release(), repeat=1)
    if options.table:
        known = csv.DictReader(options.table.read_text().splitlines(), delimiter="\t")
        rows = [checked_row(rpoo, options.table.resolve().parent, row) for row in known]
        print(table("As expected", ["Net", "States", "Transitions", "`check`", "`explore`, s", "Peak MB"], rows))
        return
    with tempfile.TemporaryDirectory() as folder:
        rows = [timed_row(rpoo, 10 * int(count), Path(folder) / "rings.pnml") for count in options.rings.split(",")]
    print(table("Compile time", ["Places and transitions, each", "Compile, s", "Whole process, s", "µs each"], rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
