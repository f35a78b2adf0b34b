"""What every case needs: the program, and a figure with its target."""
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CROSSTALK_BUILD", ROOT / "build")).resolve()
CROSSTALK = str(BUILD / "crosstalk")
SPEED = BUILD / "tests/speed"
MIB = 1 << 20


@dataclass
class Figure:
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf
    spread: str = ""

    def is_met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        measured = f"{self.name:62} {self.value:9.3f}  {self.spread:26}"
        if (self.least, self.most) == (-math.inf, math.inf):
            return measured.rstrip()
        target = (f"at least {self.least:g}" if self.most == math.inf else
                  f"at most {self.most:g}" if self.least == -math.inf else
                  f"{self.least:g} to {self.most:g}")
        return f"{measured} {target:14} {'met' if self.is_met() else 'MISSED'}"


def median_figure(name: str, values: list[float], least: float = -math.inf,
                  most: float = math.inf) -> Figure:
    return Figure(name, statistics.median(values), least, most,
                  f"rounds {min(values):.3f} to {max(values):.3f}")


def interleaved(rounds: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Each measure's values. They take turns to go first, so that drift favours none."""
    values: list[list[float]] = [[] for _ in measures]
    for number in range(rounds):
        for turn in range(len(measures)):
            index = (number + turn) % len(measures)
            values[index].append(measures[index]())
    return values


def ratios(tops: list[float], bottoms: list[float]) -> list[float]:
    return [top / bottom for top, bottom in zip(tops, bottoms)]


def cost_of(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in GiB."""
    began = time.monotonic()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.monotonic() - began, usage.ru_maxrss / 2**20


def output_of(command: list[str], **variables: str) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env={**os.environ, **variables})
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def mpirun(ranks: int) -> list[str]:
    """On this host, over shared memory."""
    return ["mpirun", "--allow-run-as-root", "-np", str(ranks), "--mca", "pml", "ob1", "--mca",
            "btl", "self,vader", *(["--oversubscribe"] if ranks > (os.cpu_count() or 1) else [])]


def report_of(launcher: list[str], *words: str, output: str = "") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(output_of([*launcher, CROSSTALK, "run", "--json", "-o",
                                     output or f"{folder}/run.h5", *words]))


def report_in_lab(fabric: str, *words: str, lab: tuple[str, ...] = (), output: str = "") -> Any:
    return report_of([CROSSTALK, "lab", fabric, *lab, "--"], *words, output=output)


def run_in_lab(fabric: str, *words: str) -> Any:
    """The arms of the JSON report."""
    return report_in_lab(fabric, *words)["arms"]


def range_of(values: list[float]) -> str:
    return f"trials {min(values):.3f} to {max(values):.3f}"
