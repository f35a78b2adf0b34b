"""Runs that are stopped, cut off and killed."""
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from itertools import islice
from typing import IO, Iterator, Optional

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, lab, mpirun, report_of
from benchmarks.processes import descendants, is_alive, rank_pids, read_process_file

FABRIC = "fat-tree:hosts=16,leaves=4,spines=4,rate=100Mbps"
RING = ["--job", "ring-allreduce,size=1MiB", "--set", "trials=1"]
TIMEOUT = 5


def line_with(stream: Optional[IO[str]], words: str) -> str:
    return next((line for line in stream or () if words in line), "")


def hangs() -> Iterator[Figure]:
    for fault, cause in (("", "rank 5 on h5 (fab0) is stopped"),
                         ("--fault=down:h5-leaf1@6s", "the link h5-leaf1 of rank 5")):
        with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
                [*lab(FABRIC, *fault.split()), CROSSTALK, "run", *RING, "--set",
                 "duration=60s", "--set", f"timeout={TIMEOUT}s", "-o", f"{folder}/run.h5"],
                stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            line_with(run.stderr, "running")
            victim, inside = rank_pids(run.pid)[5], descendants(run.pid)
            if not fault:
                os.kill(victim, signal.SIGSTOP)
            while fault and read_process_file(victim, "root/sys/class/net/fab0/carrier") == "1\n":
                time.sleep(0.01)
            began = time.monotonic()
            message = line_with(run.stderr, "crosstalk: error")
            named = time.monotonic() - began
            run.communicate()
        is_right = cause in message and run.returncode == 3 and not any(map(is_alive, inside))
        yield Figure(f"{'cut link' if fault else 'stopped rank'}, seconds past the timeout",
                     named - TIMEOUT if is_right else float("inf"), most=5)
    result = report_of(lab(FABRIC, faults=["down:h5-leaf1@4s+2s"]), *RING, "--set", "duration=7s")
    yield Figure("a flap of 2 s, events in a finished run",
                 sum(finding["code"] == "link-flap" for finding in result["findings"]), 1, 1)


def survives_a_kill(draw: random.Random) -> Optional[bool]:
    """None if the run ended first. Phases are short, so that much time goes on writing them."""
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            [*mpirun(2), "--mca", "odls_base_sigkill_timeout", "0", CROSSTALK, "run", "--job",
             "pingpong,size=8", "--set", "trials=25", "--set", "duration=5ms", "--set",
             "warmup=1ms", "-o", f"{folder}/run.h5"], stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        line_with(run.stderr, "in all")
        victim = rank_pids(run.pid)[draw.choice((0, 0, 0, 1))]
        time.sleep(draw.uniform(0, 0.5))
        if victim in descendants(run.pid):
            os.kill(victim, draw.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGTERM)))
        saved = sum("saved" in line for line in run.stderr or ())
        if run.wait() == 0:
            return None
        done = subprocess.run([CROSSTALK, "report", "--json", f"{folder}/run.h5"],
                              capture_output=True, text=True)
    return done.returncode == 0 and json.loads(done.stdout)["phases"] >= saved


def kills() -> Iterator[Figure]:
    draw = random.Random(1)
    outcomes = (survives_a_kill(draw) for _ in range(500))
    yield Figure("kills that lost no finished phase, of 50",
                 sum(islice((each for each in outcomes if each is not None), 50)), 50)


CASES = (hangs, kills)
