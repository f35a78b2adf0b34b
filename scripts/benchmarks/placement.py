"""Placements and wirings in the lab, each beside its expected time, and the planner's own speed."""
import json
import math
from typing import Any, Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, cost_of, output_of, run_in_lab

ONE_SPINE = "fat-tree:hosts=8,leaves=2,spines=1,rate=200Mbps"


def against_expected(case: str, job: Any, kind: str = "alone") -> Iterator[Figure]:
    expected = job[kind]["expected_s"] if job["paths_known"] else math.nan
    yield Figure(f"{case}, expected over measured", expected / job[kind]["mean_s"], 0.9, 1.1)


def scattered() -> Iterator[Figure]:
    packed, apart = (arm["jobs"][0] for arm in run_in_lab(ONE_SPINE, "placement"))
    low, high = (1 / (1 + gain) for gain in reversed(apart["gain"]["ci95"]))
    yield Figure("ring on one spine, scattered over packed", 1 / (1 + apart["gain"]["value"]),
                 3.4, 4.6, f"95%: {low:.3f} to {high:.3f}")
    yield from against_expected("packed ring", packed)
    yield from against_expected("scattered ring", apart)


def rail_only() -> Iterator[Figure]:
    optimized, only = (
        [arm["jobs"][0] for arm in run_in_lab(f"{kind}hosts=4,nics=2,rate=200Mbps", "wiring")]
        for kind in ("rail-optimized:spines=2,", "rail-only:"))
    yield Figure("rail-allreduce, rail-only over rail-optimized",
                 only[0]["alone"]["mean_s"] / optimized[0]["alone"]["mean_s"], 0.95, 1.05)
    yield Figure("rail-allreduce on rail-only, NICs loaded", only[0]["traffic"]["nics_loaded"], 8)
    yield from against_expected("rail-allreduce on rail-optimized", optimized[0])
    yield from against_expected("rail-allreduce on rail-only", only[0])
    yield from against_expected("all-to-all on rail-only", only[1])


def nic_load() -> Iterator[Figure]:
    fabric = "rail-optimized:hosts=16,nics=8,radix=64,rate=400Gbps,in-host=12GBps"
    for mode, least in (("auto", 0.9), ("copy", 0)):
        plan = json.loads(output_of([CROSSTALK, "plan", "wiring", "--fabric", fabric, "--json",
                                     f"--set=in_host={mode}"]))
        yield Figure(f"plan wiring at 8 x 400 Gb/s, {mode}: the all-reduce's NIC load",
                     plan["arms"][0]["jobs"][0]["alone"]["nic_load"], least)


def expected_together() -> Iterator[Figure]:
    for scenario in ("interference", "three-jobs"):
        for job in run_in_lab(ONE_SPINE, scenario)[0]["jobs"]:
            for kind in ("alone", "together"):
                yield from against_expected(f"{scenario}: {job['name']} {kind}", job, kind)


def timed_plan(case: str, most_seconds: float, fabric: str, *words: str) -> Iterator[Figure]:
    seconds, memory = cost_of([CROSSTALK, "plan", "--json", "--fabric", fabric, *words])
    yield Figure(f"plan {case}, seconds", seconds, most=most_seconds)
    yield Figure(f"plan {case}, GiB", memory, most=2)


def planning() -> Iterator[Figure]:
    llama = "fat-tree:hosts=3072,nics=8,leaves=1536,pods=8,oversubscription=7,rate=400Gbps"
    large = "rail-optimized:hosts=12800,nics=8,radix=128,rate=400Gbps"
    for placement in ("packed", "min-cut"):
        words = ["llama3-405b", "--set", f"placement={placement}"]
        yield from timed_plan(f"16,384 GPUs, {placement}", 2, llama, *words)
        yield from timed_plan(f"102,400 GPUs, {placement}", 10, large, *words, "--set", "dp=800")
    yield from timed_plan("all-to-all of 16,384", 10, llama,
                          "--job", "all-to-all,size=16GiB,count=16384")


CASES = (scattered, rail_only, nic_load, expected_together, planning)
