"""The hot paths, by Google Benchmark, whose repetitions are interleaved at random."""
import json
import math
import statistics
from collections import defaultdict
from typing import Iterator

from benchmarks.figure import MIB, Figure, median_figure, ratios
from benchmarks.launch import SPEED, output_of


def measure(pattern: str, key: str, repetitions: int = 7,
            program: str = "hot_paths") -> dict[str, list[float]]:
    runs = json.loads(output_of(
        [str(SPEED / program), f"--benchmark_filter={pattern}", "--benchmark_format=json",
         f"--benchmark_repetitions={repetitions}", "--benchmark_min_time=0.1",
         "--benchmark_enable_random_interleaving"]))["benchmarks"]
    values = defaultdict(list)
    for run in runs:
        if run["run_type"] == "iteration":
            name = run["run_name"].removesuffix("/manual_time").removesuffix("/real_time")
            values[name].append(run[key])
    return values


def engine_cost() -> Iterator[Figure]:
    rates = measure("engine|record_sample|read_counters|quantile", "items_per_second")
    costs = {name: [1e9 / rate for rate in each] for name, each in rates.items()}
    yield median_figure("engine, ring of 64, ns a message", costs["engine/ring_message"], most=50)
    yield median_figure("engine, all-to-all of 1,024, ns a message",
                        costs["engine/all_to_all_message"], most=50)
    yield median_figure("engine, pingpong, ns an iteration with its two messages",
                        costs["engine/pingpong_iteration"], most=100)
    yield median_figure("reading the clock and recording a sample, ns", costs["record_sample"])
    for name, what in (("read_counters", "reading a host's counters"),
                       ("quantile", "a quantile of 20 million times")):
        yield median_figure(f"{what}, us", [cost / 1000 for cost in costs[name]])


def verbs_cost() -> Iterator[Figure]:
    rates = measure("verbs_ring", "items_per_second", program="verbs_cost")
    for shard, size, qps in ((8, 8, 1), (4096, 4096, 1), (MIB // 2, MIB // 8, 1),
                             (MIB // 2, MIB // 8, 4)):
        each = rates[f"verbs_ring/{shard}/{qps}"]
        yield median_figure(f"verbs, {size} bytes, qps={qps}, ns a message sent and received",
                            [1e9 / rate for rate in each], most=150 if qps == 1 else math.inf)
        yield Figure("  the link that one core could then drive, Gb/s",
                     8e-9 * size * statistics.median(each))


def memory_passes() -> Iterator[Figure]:
    traffic = measure("memory", "bytes_per_second")
    for size in (4, 256):
        copying = traffic[f"memory/memcpy/{size * MIB}"]
        yield Figure(f"memcpy of {size} MiB, GB/s of memory traffic",
                     statistics.median(copying) / 1e9)
        for name, least in (("reduce", 0.8), ("check", 0.8), ("memcmp", -math.inf)):
            yield median_figure(f"{name} of {size} MiB, memory traffic over memcpy's",
                                ratios(traffic[f"memory/{name}/{size * MIB}"], copying), least)


def simulated_ranks() -> Iterator[Figure]:
    times = measure("planning|recording|reporting", "real_time", repetitions=3)
    for work in ("planning", "recording", "reporting"):
        for ranks in (1024, 10240, 102400):
            yield median_figure(f"{work} for {ranks:,} ranks, ms", times[f"{work}/{ranks}"])
            if ranks > 1024:
                yield median_figure("  over a tenth as many", ratios(
                    times[f"{work}/{ranks}"], times[f"{work}/{ranks // 10}"]), most=15)


CASES = (engine_cost, verbs_cost, memory_passes, simulated_ranks)
