"""What a run costs beside the traffic that it measures."""
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Iterator

import h5py

from benchmarks.figure import Figure
from benchmarks.launch import BUILD, CROSSTALK, cost_of, lab, mpirun, report_of

EIGHT_HOSTS = lab("fat-tree:hosts=8,leaves=2,spines=4,rate=200Mbps")
EMPTY_PROGRAM = str(BUILD / "tests/plain_mpi")


def counter_sampling() -> Iterator[Figure]:
    for place, launcher, job, trials in (
            ("in the lab", EIGHT_HOSTS, "ring-allreduce,size=1MiB", 10),
            ("with no core to spare", mpirun(2), "ring-allreduce,size=1MiB", 100)):
        gain = report_of(launcher, "--job", job, "--compare", "counter_interval=10ms,10s",
                         "--set", f"trials={trials}", "--set", "duration=150ms",
                         "--set", "warmup=20ms")["arms"][1]["jobs"][0]["gain"]
        low, high = (100 * end for end in gain["ci95"])
        yield Figure(f"counters every 10 ms {place}, % more time", 100 * gain["value"], -1, 1,
                     f"95%: {low:.2f} to {high:.2f}")


def seconds_in_phases(path: str) -> tuple[float, float]:
    """In warm-ups, and from the windows' openings to the ends of the iterations that count."""
    warming = measuring = 0
    with h5py.File(path) as record:
        rows = {name: column[:] for name, column in record["iterations"].items()}
        for phase, opened in enumerate(record["phases/open_ns"]):
            own = rows["phase"] == phase
            warming += opened - rows["start_ns"][own].min()
            measuring += rows["end_ns"][own & (rows["counted"] == 1)].max() - opened
    return warming * 1e-9, measuring * 1e-9


def time_outside() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        report_of(EIGHT_HOSTS, "interference", output=f"{folder}/run.h5")
        total = time.monotonic() - began
        warming, measuring = seconds_in_phases(f"{folder}/run.h5")
    outside = total - warming - measuring
    launch, _ = cost_of([*EIGHT_HOSTS, EMPTY_PROGRAM])
    yield Figure("time outside warm-ups and windows, % of the windows'", 100 * outside / measuring,
                 most=8, spread=f"{outside:.2f} s beside {measuring:.1f} s")
    yield Figure("  less what the lab takes to launch an empty program",
                 100 * (outside - launch) / measuring)


def cost_of_ranks(launcher: list[str], *program: str) -> tuple[float, list[float]]:
    """A launch's seconds, and each rank's peak memory in MiB."""
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = cost_of(
            [*launcher, "time", "--append", f"--output={folder}/peaks", "--format=%M", *program])
        return seconds, [int(kib) / 1024 for kib in Path(folder, "peaks").read_text().split()]


def many_ranks() -> Iterator[Figure]:
    launches = [(f"{ranks} ranks on one host", mpirun(ranks)) for ranks in (8, 64, 256)]
    launches += [(f"{4 * leaves} lab hosts",
                  lab(f"fat-tree:hosts={4 * leaves},leaves={leaves},spines=4,rate=50Mbps"))
                 for leaves in (2, 16)]
    for place, launcher in launches:
        with tempfile.TemporaryDirectory() as folder:
            seconds, memory = cost_of_ranks(
                launcher, CROSSTALK, "run", "-o", f"{folder}/run.h5", "--set", "trials=3", "--set",
                "duration=1s", "--job", "ring-allreduce,size=1MiB")
            running = sum(seconds_in_phases(f"{folder}/run.h5"))
        bare_seconds, bare_memory = cost_of_ranks(launcher, EMPTY_PROGRAM)
        yield Figure(f"{place}, seconds", seconds,
                     spread=f"{running:.1f} in traffic; an empty program {bare_seconds:.1f}")
        yield Figure("  MiB for the median rank", statistics.median(memory), spread=(
            f"the most {max(memory):.0f}; an empty program {statistics.median(bare_memory):.0f}"))


def phase_setup() -> Iterator[Figure]:
    """From a phase's last iteration to the next one's first. That holds the checked iteration,
    whose messages grow with the ranks as a timed one's do, so one of those is taken off. All ranks
    share this machine's cores, so the time is shared out among them."""
    for pattern in ("ring-allreduce", "all-to-all"):
        for ranks in (16, 64, 256):
            with tempfile.TemporaryDirectory() as folder:
                _, memory = cost_of_ranks(
                    mpirun(ranks), CROSSTALK, "run", "-o", f"{folder}/run.h5", "--set=trials=3",
                    "--set=duration=10ms", "--set=warmup=0", "--set=min_iterations=1",
                    "--set=transport=tcp", "--set=timeout=5m", "--job", f"{pattern},size=64KiB")
                with h5py.File(f"{folder}/run.h5") as record:
                    phase, start, end = (record["iterations"][column][:]
                                         for column in ("phase", "start_ns", "end_ns"))
            gap = min(start[phase == later].min() - end[phase == later - 1].max()
                      for later in (1, 2)) * 1e-6
            iteration = statistics.median(end - start) * 1e-6
            yield Figure(f"{pattern} on {ranks} ranks, ms of a core for each rank's set-up",
                         (gap - iteration) * (os.cpu_count() or 1) / ranks,
                         spread=f"{gap:.0f} ms between phases, {iteration:.0f} an iteration")
            yield Figure("  MiB for the median rank", statistics.median(memory))


CASES = (counter_sampling, time_outside, many_ranks, phase_setup)
