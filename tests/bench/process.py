"""Runs a command and measures it."""

import subprocess
import tempfile
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from models import BenchError


@dataclass(frozen=True)
class Finished:
    output: str
    wall_s: float
    peak_mb: float


def measure(
    command: Sequence[str], folder: Path, env: Mapping[str, str] | None = None, exit_codes: Container[int] = (0,)
) -> Finished:
    # A process's peak memory starts at that of whatever forked it. GNU time is small, and Python is not.
    with tempfile.NamedTemporaryFile("r", prefix="rpoo-bench-") as usage:
        timed = ["time", "--quiet", "--format=%M", f"--output={usage.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(timed, cwd=folder, env=env, text=True, capture_output=True, check=False)
        wall_s = time.perf_counter() - start
        if done.returncode not in exit_codes:
            output = (done.stdout + done.stderr)[-2000:]
            raise BenchError(f"{' '.join(command)} ended with {done.returncode}:\n{output}")
        return Finished(done.stdout, wall_s, int(usage.read()) / 1024)
