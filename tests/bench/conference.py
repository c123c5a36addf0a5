"""The conference model, which has no twins: what dynamic objects and test synthesis cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from comparison import Comparison
from markdown import figure, table, verdict
from models import ROOT, BenchError
from rpoo import Exploration, Rpoo

MODEL = ROOT / "examples" / "conference.rpoo"
DEFAULT_COUNTS = (60_070, 127_695)
PURPOSES = ["itinerary", "master_slave", "branching", "move_error"]


def tables(rpoo: Rpoo, copies: int, comparisons: Sequence[Comparison], synthesise_copies: bool) -> Iterator[str]:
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
    for name, purposes in (("one run", [None]), ("a run each", PURPOSES)):
        syntheses = [rpoo.synthesise(MODEL, [], purpose) for purpose in purposes]
        if sum(len(synthesis.graphs) for synthesis in syntheses) != len(PURPOSES):
            raise BenchError("rpoo did not finish the four test graphs of the default conference model")
        seconds = sum(synthesis.wall_s for synthesis in syntheses)
        label = f"Four complete test graphs in {name} ({figure(seconds)} s) against one exploration"
        targets.append(_at_most(label, 10, seconds / default.wall_s))
    yield table("Conference targets", ["Ratio", "Target", "Measured", "Result"], targets)

    if synthesise_copies:
        rows = (_graph(replace(rpoo, repeat=1), defines, purpose) for purpose in PURPOSES)
        yield table(f"Complete test graphs, COPIES={copies}", ["Purpose", "States", "Total s", "Peak MB"], rows)


def _measured(name: str, run: Exploration) -> list[str]:
    figures = (run.compile_s, run.search_s, run.wall_s, run.ns_per_transition, run.peak_mb)
    label = name if run.complete else f"{name} (incomplete)"
    return [label, f"{run.states:,}", f"{run.transitions:,}", *map(figure, figures)]


def _at_most(name: str, target: int, ratio: float) -> list[str]:
    return [name, f"at most {target}", figure(ratio), verdict(ratio <= target)]


def _graph(rpoo: Rpoo, defines: list[tuple[str, str]], purpose: str) -> list[str]:
    run = rpoo.synthesise(MODEL, defines, purpose)
    states = f"{run.graphs[purpose]:,}" if purpose in run.graphs else "incomplete"
    return [purpose, states, figure(run.wall_s), figure(run.peak_mb)]
