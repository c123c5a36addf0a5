"""Samples nets and formulas of the Model Checking Contest, and translates the formulas."""

import hashlib
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from models import BenchError

FEWEST_STATES = 10**9
# So that compiling a net is a small part of its time.
LARGEST_FILE = 1 << 20
FORMULAS_OF_A_KIND = 4
KINDS = {
    "RC": "ReachabilityCardinality",
    "RF": "ReachabilityFireability",
    "LTLC": "LTLCardinality",
    "LTLF": "LTLFireability",
}
CONNECTIVES = {"conjunction": " && ", "disjunction": " || ", "integer-le": " <= ", "until": " until "}
OPERATORS = {"negation": "!", "globally": "always", "finally": "eventually", "next": "next"}


@dataclass(frozen=True)
class Net:
    name: str
    states: int
    pnml: bytes
    # By id. Each has a witness or a counterexample.
    formulas: dict[str, Element]


def sample(folder: Path) -> Iterator[Net]:
    """The first net of each family that qualifies, in the order of the SHA-256 of their names."""
    with tarfile.open(folder / "oracle.tar.gz") as archive:
        answers = {Path(entry.name).stem: _read(archive, entry.name).decode() for entry in archive if entry.isfile()}
    families = set()
    for path in sorted(folder.glob("INPUTS/*-PT-*.tgz"), key=lambda path: hashlib.sha256(path.stem.encode()).digest()):
        family = path.stem.split("-PT-")[0]
        states = re.search(r"STATES (\d{1,4000}) ", answers.get(f"{path.stem}-SS", ""))
        if family in families or not states or int(states[1]) <= FEWEST_STATES:
            continue
        with tarfile.open(path) as archive:
            if archive.getmember(f"{path.stem}/model.pnml").size > LARGEST_FILE:
                continue
            formulas: dict[str, Element] = {}
            for code, kind in KINDS.items():
                properties = _parse(_read(archive, f"{path.stem}/{kind}.xml"))
                formulas.update(
                    islice(_witnessed(properties, answers.get(f"{path.stem}-{code}", "")), FORMULAS_OF_A_KIND)
                )
            if len(formulas) == FORMULAS_OF_A_KIND * len(KINDS):
                families.add(family)
                yield Net(path.stem, int(states[1]), _read(archive, f"{path.stem}/model.pnml"), formulas)


def _read(archive: tarfile.TarFile, name: str) -> bytes:
    if not (file := archive.extractfile(name)):
        raise BenchError(f"{name} is no file")
    return file.read()


def _parse(xml: bytes) -> Element:
    root = ElementTree.fromstring(xml)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _witnessed(properties: Element, answers: str) -> Iterator[tuple[str, Element]]:
    """The formulas that the contest's tools have found true of some path, or false of one."""
    verdicts = dict(re.findall(r"FORMULA \S+-(\d+) (\S+)", answers))
    for entry in properties:
        name = entry.findtext("id", "")
        formula = entry.findall("formula/*")[0]
        if verdicts.get(name.rpartition("-")[2]) == ("TRUE" if formula.tag == "exists-path" else "FALSE"):
            yield name, formula


class Translator:
    """Writes formulas in the names of an imported net, whose places keep their order."""

    def __init__(self, net: Net, source: str) -> None:
        root = _parse(net.pnml)
        ids = [place.attrib["id"] for place in root.iter("place")]
        self.places = dict(zip(ids, re.findall(r"^ *place (\w+)", source, re.MULTILINE), strict=True))
        self.guards: dict[str, list[str]] = {transition.attrib["id"]: [] for transition in root.iter("transition")}
        for arc in root.iter("arc"):
            if arc.attrib["target"] in self.guards:
                weight = int(arc.findtext("inscription/text", "1"))
                self.guards[arc.attrib["target"]].append(f"{self._size(arc.attrib['source'])} >= {weight}")

    def declaration(self, name: str, formula: Element) -> str:
        if "-LTL" in name:
            return f"ltl wanted: {self._text(formula[0])};"
        return f"{'reachable' if formula.tag == 'exists-path' else 'invariant'} wanted: {self._text(formula[0][0])};"

    def _size(self, place: str) -> str:
        return f"size(net.{self.places[place]})"

    def _text(self, term: Element) -> str:
        names = [child.text or "" for child in term]
        match term.tag:
            case "integer-constant":
                return term.text or ""
            case "tokens-count":
                return f"({' + '.join(map(self._size, names))})"
            case "is-fireable":
                return f"({' || '.join(' && '.join(self.guards[name]) or 'true' for name in names)})"
            case "before" | "reach":
                return self._text(term[0])
            case tag if tag in CONNECTIVES:
                return f"({CONNECTIVES[tag].join(map(self._text, term))})"
            case tag:
                return f"{OPERATORS[tag]}({', '.join(map(self._text, term))})"
