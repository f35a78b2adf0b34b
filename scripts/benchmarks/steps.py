"""Real steps beside their model, hashing at every size, and the cost of comparing and replaying."""
import json
import tempfile
from pathlib import Path
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, cost_of, output_of, report_in_lab
from benchmarks.scale import AT_SCALE, fabric_of

PIPELINED_STEP = ("training,name=step,schedule=1f1b,pp=2,dp=2,microbatches=4,step_time=600ms,"
                  "pp_size=2MB,dp_size=3MB,buckets=4,ranks=0,4,5,1")
NVLINK = ",in-host=450GBps"


def step_model() -> Iterator[Figure]:
    for options in ((), ("--rdma",)):
        for ranks in ("2,6", "2,3,6,7"):
            [arm] = report_in_lab(
                "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps", "--job", PIPELINED_STEP, "--job",
                f"all-to-all,size=2MB,background=true,ranks={ranks}", "--set=trials=3",
                "--set=min_iterations=3", options=options)["arms"]
            step = arm["jobs"][0]
            for kind, case in (("alone", "alone"), ("together", f"beside ranks {ranks}")):
                yield Figure(f"a step {case}, {step['transport']}, expected over measured",
                             step[kind]["expected_s"] / step[kind]["mean_s"], 0.9, 1.1,
                             f"{step[kind]['mean_s']:.2f} s, {step[kind]['exposed_s']:.2f} exposed")


def hashing_model() -> Iterator[Figure]:
    cases = [(job, hosts, 200) for job in ("allreduce", "allreduce,flows=4", "permutation")
             for hosts in (64, 128, 256, 512, 1024)]
    cases += [("allreduce,flows=32", 1024, 20), ("all-to-all", 64, 8), ("all-to-all", 256, 2),
              ("all-to-all", 1024, 1)]
    for job, hosts, draws in cases:
        modelled, exact = map(float, output_of(
            [AT_SCALE, "hashing", fabric_of("fat-tree", hosts), job + ",size=4GB",
             str(draws)]).split())
        yield Figure(f"{job} on {hosts} x 8, the model over flow by flow", modelled / exact, 0.95,
                     1.05, f"{1e3 * exact:.1f} ms in {draws} draws")


def steps_at_scale() -> Iterator[Figure]:
    wirings = ";".join(fabric_of(kind, 2048) + NVLINK
                       for kind in ("fat-tree", "rail-optimized", "rail-only"))
    for name in ("dense-step", "fsdp-step", "moe-step"):
        seconds, _ = cost_of([CROSSTALK, "plan", name, "--compare", "fabric=" + wirings])
        yield Figure(f"{name} on three wirings of 16,384 GPUs, seconds", seconds, most=10)
    seconds, memory = cost_of([
        CROSSTALK, "plan", "dense-step", "--set=dp=800", "--fabric",
        "rail-optimized:hosts=12800,nics=8,radix=128,rate=400Gbps" + NVLINK])
    yield Figure("dense-step planned on 102,400 GPUs, seconds", seconds, most=10)
    yield Figure("  GiB", memory, most=2)


def write_profile(path: Path, size: int) -> None:
    """A call for each hundred kernels, and each kernel with its launch."""
    call = {"Collective name": "allreduce", "In msg nelems": 1 << 20, "Group size": 8,
            "dtype": "Float", "Process Group Ranks": str(list(range(8)))}
    with path.open("w") as profile:
        profile.write('{"distributedInfo": {"world_size": 8}, "traceEvents": [{}')
        number = 0
        while profile.tell() < size:
            for category in ("cpu_op", "cuda_runtime", "kernel"):
                is_call = number % 100 == 0
                profile.write(",\n" + json.dumps({
                    "ph": "X", "cat": category, "pid": 0, "tid": 7, "ts": 4e12 + 50.125 * number,
                    "name": "ncclDevKernel" if is_call else "at::native::elementwise_kernel<4>",
                    "dur": 41.5, "args": {"External id": number, "device": 0, "grid": [8, 1, 1],
                                          "correlation": number, **(call if is_call else {})}}))
            number += 1
        profile.write("]}")


def large_trace() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        write_profile(Path(folder, "trace.json"), 500_000_000)
        seconds, memory = cost_of([
            CROSSTALK, "plan", "--job", f"replay,workload={folder}/trace.json", "--fabric",
            "fat-tree:hosts=8,leaves=1,rate=400Gbps"])
    yield Figure("a 500 MB profile read and planned, seconds", seconds, most=15)
    yield Figure("  GiB", memory, most=1)


CASES = (step_model, hashing_model, steps_at_scale, large_trace)
