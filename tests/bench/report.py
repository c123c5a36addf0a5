#!/usr/bin/env python3
"""Measures how `rpoo report` grows with a model, beside the searches that it is made of. Times are CPU times."""

import argparse
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

from markdown import figure, table
from process import measure
from rpoo import build_release


def servers(size: int) -> str:
    """One state, in which every object can fire."""
    body = "input ask(); output answer(); transition serve { env?ask(); env.answer(); }"
    return "".join(f"class C{index} {{ {body} }}\nobject c{index} = C{index}();\n" for index in range(size))


def relay(size: int) -> str:
    """A long counterexample through many objects, beside as many capsules."""
    capsule = "message go(); initial -> Idle; state Idle { on go() { } }"
    capsules = "".join(f"capsule K{index} {{ {capsule} }}\n" for index in range(size))
    return f"""{capsules}
        class Runner(i: int) {{
            message go();
            var is_idle: bool = true;
            place Baton = if i == 0 {{ 1 }} else {{ 0 }};
            transition receive {{ ?go(); put Baton; }}
            transition pass {{ take Baton; when i < {size - 1}; runner[i + 1].go(); }}
        }}
        object runner[i in 0..{size}] = Runner(i);"""


MODELS: tuple[Callable[[int], str], ...] = (servers, relay)


def cpu_s(binary: Path, folder: Path, *arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    measure([str(binary), *arguments, "--threads", "1"], folder, exit_codes=(0, 1))
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def row(binary: Path, model: Callable[[int], str], size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.rpoo").write_text(model(size))
        report = cpu_s(binary, folder, "report", "model.rpoo", "--cover", "transitions", "-o", "report.html")
        searches = cpu_s(binary, folder, "check", "model.rpoo")
        searches += cpu_s(binary, folder, "synth", "model.rpoo", "--cover", "transitions")
    return [model.__name__, f"{size:,}", *map(figure, (report, searches, report / searches))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpoo", type=Path, help="measure this binary, and build none")
    parser.add_argument("--sizes", default="100,1000", help="the numbers of objects")
    options = parser.parse_args()
    binary = options.rpoo.resolve() if options.rpoo else build_release()
    rows = (row(binary, model, int(size)) for model in MODELS for size in options.sizes.split(","))
    print(table("Reports", ["Model", "Objects", "report, s", "check and synth, s", "Ratio"], rows))


if __name__ == "__main__":
    main()
