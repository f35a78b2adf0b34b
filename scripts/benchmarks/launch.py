"""Starts the program, under mpirun or in the lab."""
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CROSSTALK_BUILD", ROOT / "build")).resolve()
CROSSTALK = str(BUILD / "crosstalk")
SPEED = BUILD / "tests/speed"


def cost_of(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in GiB."""
    # A child's ru_maxrss begins at its parent's peak, so the parent must be smaller than Python.
    with tempfile.NamedTemporaryFile() as peak:
        began = time.monotonic()
        status = subprocess.call(["time", "--format=%M", f"--output={peak.name}", *command],
                                 stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        return time.monotonic() - began, int(peak.read()) / 2**20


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


def lab(fabric: str, *options: str, faults: Iterable[str] = ()) -> list[str]:
    return [CROSSTALK, "lab", fabric, *options, *(f"--fault={fault}" for fault in faults), "--"]


def report_of(launcher: list[str], *words: str, output: str = "") -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(output_of([*launcher, CROSSTALK, "run", "--json", "-o",
                                     output or f"{folder}/run.h5", *words]))


def report_in_lab(fabric: str, *words: str, options: tuple[str, ...] = (), output: str = "") -> Any:
    return report_of(lab(fabric, *options), *words, output=output)


def run_in_lab(fabric: str, *words: str) -> Any:
    """The arms of the JSON report."""
    return report_in_lab(fabric, *words)["arms"]
