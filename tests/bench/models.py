"""The benchmark models and their exact counts, from models.tsv."""

import csv
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SIZES = ["small", "medium", "large"]


class BenchError(Exception):
    """A run failed or gave a wrong answer, so no figure can be trusted."""


@dataclass(frozen=True)
class Case:
    """One size of one model."""

    model: str
    size: str
    defines: tuple[tuple[str, str], ...]
    states: int
    transitions: int

    def __str__(self) -> str:
        return f"{self.model} {self.size}"


def load_cases() -> list[Case]:
    with open(HERE / "models.tsv", newline="", encoding="utf-8") as file:
        return [_case(row) for row in csv.DictReader(file, delimiter="\t")]


def _case(row: dict[str, str]) -> Case:
    pairs = (define.split("=") for define in row["defines"].split())
    defines = tuple((name, value) for name, value in pairs)
    return Case(row["model"], row["size"], defines, int(row["states"]), int(row["transitions"]))
