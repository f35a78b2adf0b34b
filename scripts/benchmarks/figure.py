"""What every case needs: the program, and a figure with its target."""
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CROSSTALK = str(Path(os.environ.get("CROSSTALK_BUILD", ROOT / "build")).resolve() / "crosstalk")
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
        target = (f"at least {self.least:g}" if self.most == math.inf else
                  f"at most {self.most:g}" if self.least == -math.inf else
                  f"{self.least:g} to {self.most:g}")
        verdict = "met" if self.is_met() else "MISSED"
        return f"{self.name:54} {self.value:7.3f}  {self.spread:24} {target:14} {verdict}"


def output_of(command: list[str], **variables: str) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env={**os.environ, **variables})
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def report_in_lab(fabric: str, *words: str, lab: tuple[str, ...] = (), output: str = "") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(output_of(
            [CROSSTALK, "lab", fabric, *lab, "--", CROSSTALK, "run", "--json", "-o",
             output or f"{folder}/run.h5", *words]))


def run_in_lab(fabric: str, *words: str) -> Any:
    """The arms of the JSON report."""
    return report_in_lab(fabric, *words)["arms"]


def range_of(values: list[float]) -> str:
    return f"trials {min(values):.3f} to {max(values):.3f}"
