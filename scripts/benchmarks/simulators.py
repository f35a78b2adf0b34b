"""SimGrid against the lab, and beyond it."""
import json
import tempfile
import time
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, output_of, report_in_lab

FABRIC = "fat-tree:hosts=8,leaves=2,spines=1,rate=200Mbps"
CASES_IN_LAB = {
    "a ring of 8": ["ring-allreduce,size=4MiB"],
    "two rings on one uplink": ["ring-allreduce,size=1MiB,ranks=0,4",
                                "ring-allreduce,size=1MiB,ranks=1,5"],
    "a 3-to-1 incast": ["incast,size=1MiB,ranks=0-3"]}
GPT3_STEP = ("training,parameters=175B,layers=96,hidden=12288,sequence=2048,tp=8,pp=8,dp=8,"
             "tp_size=560MB")


def simulate(folder: str, calibration: str, *words: str) -> None:
    output_of([CROSSTALK, "export", *words, "--to", "simgrid", "-o", folder, "--calibration",
               calibration])
    output_of([f"{folder}/run.sh"])


def simgrid() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        calibration = f"{folder}/calibration.h5"
        report_in_lab(FABRIC, "calibration", output=calibration)
        for number, (name, jobs) in enumerate(CASES_IN_LAB.items()):
            record = f"{folder}/{number}.h5"
            report_in_lab(FABRIC, "--set", "trials=3", "--set", "duration=1s",
                          *(word for job in jobs for word in ("--job", job)), output=record)
            simulate(f"{folder}/{number}", calibration, record)
            scores = json.loads(output_of([CROSSTALK, "validate", record, "--from", "simgrid",
                                           f"{folder}/{number}", "--json"]))["arms"][0]["jobs"]
            for job in scores:
                yield Figure(f"SimGrid's error, {name}", (job["together"] or job["alone"])["error"],
                             -0.1, 0.1)

        began = time.monotonic()
        times = []
        for wiring in ("rail-optimized", "rail-only"):
            simulate(f"{folder}/{wiring}", calibration, "--job", GPT3_STEP,
                     "--set=trials=1", "--set=paths=disjoint", "--iterations", "2", "--with",
                     "latency=1us", "--with", "overhead=0s", "--fabric",
                     f"{wiring}:hosts=64,nics=8,radix=64,rate=400Gbps,in-host=450GBps")
            [arm] = json.loads(output_of([CROSSTALK, "validate", "--from", "simgrid",
                                          f"{folder}/{wiring}", "--json"]))["arms"]
            times.append(f"{1e3 * arm['jobs'][0]['alone']['predicted_s']:.2f}")
        yield Figure("512 GPUs, rail-optimized and rail-only, seconds to simulate",
                     time.monotonic() - began, most=300, spread=" and ".join(times) + " ms")


CASES = (simgrid,)
