"""The conference model, which has no twins: what objects that are made and end cost."""

from collections.abc import Iterator, Sequence

from comparison import Comparison
from markdown import figure, table, verdict
from models import ROOT
from rpoo import Exploration, Rpoo

MODEL = ROOT / "examples" / "conference.rpoo"
DEFAULT_COUNTS = (60_070, 127_695)


def tables(rpoo: Rpoo, copies: int, comparisons: Sequence[Comparison]) -> Iterator[str]:
    defines = [("COPIES", str(copies))]
    default = rpoo.explore(MODEL, [], 1, DEFAULT_COUNTS)
    scaled = rpoo.explore(MODEL, defines, 1, None)
    shared = rpoo.explore(MODEL, defines, 2, (scaled.states, scaled.transitions) if scaled.complete else None)
    runs = {"default": default, f"COPIES={copies}": scaled, f"COPIES={copies}, 2 threads": shared}
    head = ["Run", "States", "Transitions", "Compile s", "Search s", "Total s", "ns per transition", "Peak MB"]
    yield table("Conference", head, (_measured(name, run) for name, run in runs.items()))

    targets = [
        _at_most(
            f"Time for a transition, COPIES={copies} against {couriers.case}",
            5,
            scaled.ns_per_transition / couriers.one_thread.ns_per_transition,
        )
        for couriers in comparisons
        if couriers.case.model == "couriers"
    ]
    yield table("Conference targets", ["Ratio", "Target", "Measured", "Result"], targets)


def _measured(name: str, run: Exploration) -> list[str]:
    figures = (run.compile_s, run.search_s, run.wall_s, run.ns_per_transition, run.peak_mb)
    label = name if run.complete else f"{name} (incomplete)"
    return [label, f"{run.states:,}", f"{run.transitions:,}", *map(figure, figures)]


def _at_most(name: str, target: int, ratio: float) -> list[str]:
    return [name, f"at most {target}", figure(ratio), verdict(ratio <= target)]
