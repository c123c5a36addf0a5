"""rpoo beside its peers: the raw figures, their ratios, and the targets for those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from markdown import figure, table, verdict
from models import Case
from peers import PeerRun
from rpoo import Exploration


@dataclass(frozen=True)
class Comparison:
    """Every ratio is greater where rpoo does better."""

    case: Case
    one_thread: Exploration
    two_threads: Exploration
    peers: dict[str, PeerRun]

    @property
    def faster_peer(self) -> str:
        return min(self.peers, key=lambda peer: self.peers[peer].search_s)

    @property
    def search_ratio(self) -> float:
        return self.peers[self.faster_peer].search_s / self.one_thread.wall_s

    @property
    def verdict_ratio(self) -> float:
        return min(peer.build_s + peer.search_s for peer in self.peers.values()) / self.one_thread.wall_s

    @property
    def memory_ratio(self) -> float:
        return min(peer.peak_mb for peer in self.peers.values()) / self.one_thread.peak_mb

    @property
    def thread_ratio(self) -> float:
        return self.one_thread.wall_s / self.two_threads.wall_s

    @property
    def compile_ratio(self) -> float:
        return self.peers[self.faster_peer].build_s / self.one_thread.compile_s


def tables(comparisons: Sequence[Comparison]) -> Iterator[str]:
    head = ["Model", "Tool", "Compile s", "Search s", "Total s", "ns per transition", "Peak MB"]
    yield table("Measured", head, (row for comparison in comparisons for row in _measured(comparison)))

    growth = _growth(comparisons)
    head = ["Model", "Faster peer", "Search", "Source to verdict", "Memory", "Two threads", "Compile"]
    yield table("Ratios (above 1, rpoo does better)", head, map(_ratios, comparisons))
    if growth:
        rows = ([model, figure(ratio)] for model, ratio in growth.items())
        yield table("Time for a transition", ["Model", "Large against medium"], rows)
    if targets := list(_targets(comparisons, growth)):
        yield table("Targets", ["Ratio", "Target", "Measured", "Result"], targets)


def _measured(comparison: Comparison) -> Iterator[list[str]]:
    def row(tool: str, compile_s: float, search_s: float, total_s: float, peak_mb: float) -> list[str]:
        nanoseconds = search_s / comparison.case.transitions * 1e9
        return [str(comparison.case), tool, *map(figure, (compile_s, search_s, total_s, nanoseconds, peak_mb))]

    for tool, run in (("rpoo", comparison.one_thread), ("rpoo, 2 threads", comparison.two_threads)):
        yield row(tool, run.compile_s, run.search_s, run.wall_s, run.peak_mb)
    for tool, peer in comparison.peers.items():
        yield row(tool, peer.build_s, peer.search_s, peer.build_s + peer.search_s, peer.peak_mb)


def _ratios(each: Comparison) -> list[str]:
    ratios = (each.search_ratio, each.verdict_ratio, each.memory_ratio, each.thread_ratio, each.compile_ratio)
    return [str(each.case), each.faster_peer, *map(figure, ratios)]


def _growth(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """For each model that was run at both sizes, how much longer a transition takes at the large one."""
    times = {(each.case.model, each.case.size): each.one_thread.ns_per_transition for each in comparisons}
    both = [model for model, size in times if size == "large" and (model, "medium") in times]
    return {model: times[model, "large"] / times[model, "medium"] for model in both}


def _targets(comparisons: Sequence[Comparison], growth: dict[str, float]) -> Iterator[list[str]]:
    """Judges only the sizes that a target is set for, and names the worst case."""

    def lowest(name: str, target: float, ratios: dict[Case, float]) -> list[str]:
        worst = min(ratios, key=lambda case: ratios[case])
        return [name, f"at least {target}", f"{figure(ratios[worst])} ({worst})", verdict(ratios[worst] >= target)]

    if judged := [each for each in comparisons if each.case.size != "small"]:
        mean = geometric_mean(each.search_ratio for each in judged)
        yield [f"Search, geometric mean of {len(judged)}", "at least 10", figure(mean), verdict(mean >= 10)]
        yield lowest("Search, lowest", 5, {each.case: each.search_ratio for each in judged})
        yield lowest("Compile, lowest", 10, {each.case: each.compile_ratio for each in judged})
    if large := [each for each in comparisons if each.case.size == "large"]:
        yield lowest("Two threads, lowest of the large", 1.5, {each.case: each.thread_ratio for each in large})
        yield lowest("Memory, lowest of the large", 1, {each.case: each.memory_ratio for each in large})
    if growth:
        model = max(growth, key=lambda name: growth[name])
        measured = f"{figure(growth[model])} ({model})"
        yield ["Time for a transition, large against medium", "at most 2", measured, verdict(growth[model] <= 2)]
