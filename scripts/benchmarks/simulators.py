"""SimGrid against the lab, and beyond it."""
import json
import tempfile
import time
from typing import Any, Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, output_of, report_in_lab

FABRIC = "fat-tree:hosts=8,leaves=2,spines=1,rate=200Mbps"
CASES_IN_LAB = {
    "a ring of 8": ["ring-allreduce,size=4MiB"],
    "two rings on one uplink": ["ring-allreduce,size=1MiB,ranks=0,4",
                                "ring-allreduce,size=1MiB,ranks=1,5"],
    "a 3-to-1 incast": ["incast,size=1MiB,ranks=0-3"]}
EIGHT_HOSTS = "fat-tree:hosts=8,leaves=2,rate=200Mbps,spines="
PIPELINED_STEP = ("training,pp=4,dp=2,microbatches=8,buckets=1,step_time=300ms,pp_size=8MB,"
                  "dp_size=2MB")
GPT3_STEP = ("training,parameters=175B,layers=96,hidden=12288,sequence=2048,tp=8,pp=8,dp=8,"
             "tp_size=560MB")


def simulate(folder: str, calibration: str, *words: str) -> None:
    output_of([CROSSTALK, "export", *words, "--to", "simgrid", "-o", folder, "--calibration",
               calibration])
    output_of([f"{folder}/run.sh"])


def scores_of(record: str, calibration: str, *words: str) -> Any:
    """The arms of SimGrid's validation."""
    with tempfile.TemporaryDirectory() as folder:
        simulate(folder, calibration, record, *words)
        return json.loads(output_of([CROSSTALK, "validate", record, "--from", "simgrid", folder,
                                     "--json"]))["arms"]


def error_figure(name: str, phase: Any) -> Figure:
    return Figure(f"SimGrid's error, {name}", phase["error"], -0.1, 0.1,
                  f"{1e3 * phase['predicted_s']:.1f} for {1e3 * phase['measured_s']:.1f} ms")


def simgrid() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        calibration = f"{folder}/calibration.h5"
        report_in_lab(FABRIC, "calibration", output=calibration)
        for number, (name, jobs) in enumerate(CASES_IN_LAB.items()):
            record = f"{folder}/{number}.h5"
            report_in_lab(FABRIC, "--set", "trials=3", "--set", "duration=1s",
                          *(word for job in jobs for word in ("--job", job)), output=record)
            for job in scores_of(record, calibration)[0]["jobs"]:
                yield error_figure(name, job["together"] or job["alone"])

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


def simgrid_paths_and_steps() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        calibration = f"{folder}/calibration.h5"
        report_in_lab(FABRIC, "calibration", output=calibration)

        report_in_lab(EIGHT_HOSTS + "4", "flow-scaling", "--set", "trials=10", "--set",
                      "duration=500ms", output=f"{folder}/flows.h5")
        for arm in scores_of(f"{folder}/flows.h5", calibration):
            yield error_figure(f"flow-scaling, {arm['name']}", arm["jobs"][0]["alone"])

        # The lab has no adaptive routing. At its best, that makes one link of two uplinks.
        adaptive = EIGHT_HOSTS + "2,forwarding=adaptive"
        job = ("--job", "ring-allreduce,size=4MiB,placement=scattered")
        report_in_lab(EIGHT_HOSTS + "1,uplink=400Mbps", *job, "--set", "trials=3",
                      output=f"{folder}/trunk.h5")
        [arm] = scores_of(f"{folder}/trunk.h5", calibration, "--fabric", adaptive)
        yield error_figure("adaptive, against a trunk in the lab", arm["jobs"][0]["alone"])
        [planned] = json.loads(output_of([CROSSTALK, "plan", *job, "--fabric", adaptive,
                                          "--json"]))["arms"][0]["jobs"]
        yield Figure("the same, against plan",
                     arm["jobs"][0]["alone"]["predicted_s"] / planned["alone"]["expected_s"] - 1,
                     -0.1, 0.1)

        report_in_lab(EIGHT_HOSTS + "1", "--job", PIPELINED_STEP, "--compare",
                      "schedule=1f1b,gpipe", "--set", "trials=3", "--set", "duration=3s",
                      output=f"{folder}/step.h5")
        for arm in scores_of(f"{folder}/step.h5", calibration):
            yield error_figure(f"a pipelined step, {arm['name']}", arm["jobs"][0]["alone"])


CASES = (simgrid, simgrid_paths_and_steps)
