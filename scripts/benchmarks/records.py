"""The size of records, and `report` on a large one."""
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

import h5py

from benchmarks import numpy_summary
from benchmarks.figure import Figure, interleaved, median_figure, ratios
from benchmarks.launch import CROSSTALK, ROOT, SPEED, cost_of, mpirun, output_of, report_of


def bytes_a_sample(path: str) -> float:
    with h5py.File(path) as record:
        return Path(path).stat().st_size / len(record["iterations/rank"])


def stalls_drawn(page: str) -> int:
    """The timelines in which one mark stands far above all others."""
    found = 0
    for chart in page.split("<svg"):
        # The first two marks are the legend's.
        heights = sorted(float(y) for y in re.findall(r"M[\d.]+ ([\d.]+)h0", chart)[2:])
        found += len(heights) > 1 and heights[1] - heights[0] > 50
    return found


def large_report() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        record, page, summary = (f"{folder}/run.{kind}" for kind in ("h5", "html", "json"))
        report = [CROSSTALK, "report", record, "--html", page, "--force"]
        simulate = [str(SPEED / "simulate_record"), record, "16384", "611"]
        yield Figure("recording 100 million samples, seconds", cost_of([*simulate, "0"])[0])
        yield Figure("  bytes a sample", bytes_a_sample(record), most=8)
        own, theirs = interleaved(
            3, lambda: cost_of(report)[0],
            lambda: cost_of(["/usr/bin/python3", numpy_summary.__file__, record, summary])[0])
        yield median_figure("report on them, seconds", own, most=10)
        yield median_figure("  h5py and NumPy's time over that", ratios(theirs, own), 3)
        yield Figure("  GiB", cost_of(report)[1], most=1)
        yield Figure("  MB of HTML", Path(page).stat().st_size / 1e6, most=5)
        yield Figure("  stalls drawn, of one", stalls_drawn(Path(page).read_text()), 1, 1)
        figures = json.loads(Path(summary).read_text())
        jobs = json.loads(output_of([CROSSTALK, "report", record, "--json"]))["arms"][0]["jobs"]
        yield Figure("  largest difference from NumPy's figures, ns", max(
            abs(job[kind][key] - figures[f"{job['name']} {kind}"][key]) * 1e9 for job in jobs
            for kind in ("alone", "together") for key in ("mean_s", "p50_s", "p99_s")), most=1)

        cost_of([*simulate, "32"])
        seconds, memory = cost_of(report)
        yield Figure("the same with 32 counters on each NIC, seconds", seconds, most=10)
        yield Figure("  GiB", memory, most=1)
        yield Figure("  bytes a sample", bytes_a_sample(record), most=8)


def record_size() -> Iterator[Figure]:
    for job, duration in (("pingpong,size=8", "1s"), ("ring-allreduce,size=1MiB", "10s")):
        with tempfile.TemporaryDirectory() as folder:
            report_of(mpirun(2), "--job", job, "--set", "trials=2", "--set", f"duration={duration}",
                      output=f"{folder}/run.h5")
            yield Figure(f"a real record of {job}, bytes a sample",
                         bytes_a_sample(f"{folder}/run.h5"), most=8)


def record_rate() -> Iterator[Figure]:
    """Making the samples up is in the time."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(SPEED / "simulate_record"), f"{folder}/run.h5", "4096", "611", "0"]
        yield median_figure("saving phases, millions of samples a second",
                            [4096 * 6110e-6 / float(output_of(command)) for _ in range(3)], 10)
        yield median_figure("  with the merge at the end of the run",
                            [4096 * 6110e-6 / cost_of(command)[0] for _ in range(3)], 10)


def survives_damage(record: Path, copy: Path, seed: int, right: str) -> bool:
    draw = random.Random(seed)
    damaged = bytearray(record.read_bytes())
    if seed % 2:
        damaged[draw.randrange(len(damaged))] ^= 1 << draw.randrange(8)
    else:
        first = 512 * draw.randrange(len(damaged) // 512)
        damaged[first:first + 512] = bytes(512)
    copy.write_bytes(damaged)
    try:
        done = subprocess.run([CROSSTALK, "report", str(copy), "--json"], capture_output=True,
                              timeout=5)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 2 or (done.returncode, done.stdout) == (0, right.encode())


def damaged_records() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        new, copy = Path(folder, "run.h5"), Path(folder, "copy.h5")
        report_of(mpirun(4), "interference", "--set=transport=tcp", "--set=duration=200ms",
                  "--set=size=1MiB", "--set=compute=5ms", output=str(new))
        for name, record, least in (("damaged records read right or refused in 5 s, of 200", new,
                                     200),
                                    ("  the same without checksums",
                                     ROOT / "tests/fixtures/format-1-paths.h5", 0)):
            right = output_of([CROSSTALK, "report", str(record), "--json"])
            yield Figure(name, sum(survives_damage(record, copy, seed, right)
                                   for seed in range(200)), least)


CASES = (large_report, record_size, record_rate, damaged_records)
