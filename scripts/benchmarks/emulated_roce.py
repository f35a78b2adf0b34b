"""Jobs over verbs in the lab, on its emulated RoCE NICs."""
import tempfile
import time
from typing import Any, Iterator

from benchmarks.figure import MIB, Figure, range_of
from benchmarks.launch import ROOT, output_of, report_in_lab
from benchmarks.paths import WIDE_SPINE, trial_slowdowns

RATE = 100e6 / 8
ALL_BUSY_RATE = RATE / 2  # where all eight NICs send at once
PFC = ("--lossless",)
DCQCN = ("--lossless", "--ecn")
THREE_TRIALS = ("--set", "trials=3")


def over_roce(fabric: str, *words: str, options: tuple[str, ...] = ()) -> Any:
    result = report_in_lab(fabric, *words, options=("--rdma", *options))
    assert result["transport"] == "verbs"
    return result


def fat_tree(hosts: int, leaves: int, spines: int, rate: float = RATE) -> str:
    return f"fat-tree:hosts={hosts},leaves={leaves},spines={spines},rate={8 * rate / 1e6:g}Mbps"


def first_job(result: Any) -> Any:
    return result["arms"][0]["jobs"][0]


def count_of(result: Any, *codes: str) -> int:
    return sum(finding["code"] in codes for finding in result["findings"])


def roce_ring() -> Iterator[Figure]:
    alone = first_job(over_roce(fat_tree(8, 2, 1, ALL_BUSY_RATE), "--job",
                                "ring-allreduce,size=4MiB", *THREE_TRIALS))["alone"]
    bound = 2 * 7 / 8 * 4 * MIB / ALL_BUSY_RATE
    yield Figure("RoCE: ring all-reduce on 8 hosts, share of the wire bound",
                 bound / alone["mean_s"], 0.95,
                 spread=range_of([bound / mean for mean in alone["trial_means_s"]]))


def roce_four_rings() -> Iterator[Figure]:
    for policy, least, most in (("disjoint", 0, 1.05), ("collide", 3.4, 4.6)):
        values = trial_slowdowns(over_roce(
            fat_tree(8, 2, 4, ALL_BUSY_RATE), "disjoint-paths", "--set", f"paths={policy}",
            "--set", "trials=5")["arms"][0])
        yield Figure(f"RoCE: four rings, {policy}, mean slowdown", sum(values) / len(values),
                     least, most, range_of(values))


def victim_of(options: tuple[str, ...]) -> Any:
    return over_roce(WIDE_SPINE, "victim-flow", "--set", "victim.traffic_class=106",
                     options=options)


def roce_victim() -> Iterator[Figure]:
    result = victim_of(PFC)
    yield Figure("RoCE: victim under PFC, slowdown", first_job(result)["slowdown"]["value"], 1.5)
    yield Figure("the same, pause-spreading findings", count_of(result, "pause-spreading"), 1, 1)


def dcqcn_lone_flow() -> Iterator[Figure]:
    alone = first_job(over_roce(fat_tree(2, 2, 1), "--job", "pipeline,size=4MiB", *THREE_TRIALS,
                                options=DCQCN))["alone"]
    yield Figure("DCQCN: a lone flow, share of the wire bound", 4 * MIB / RATE / alone["mean_s"],
                 0.9)


def dcqcn_incast() -> Iterator[Figure]:
    plain, controlled = (first_job(over_roce(fat_tree(8, 2, 1), "--job", "incast,size=1MiB",
                                             *THREE_TRIALS, options=options))["alone"]
                         for options in (PFC, DCQCN))
    before, after = (each["counters"]["pause_frames_in"] for each in (plain, controlled))
    yield Figure("DCQCN: a 7-to-1 incast's pause frames, over PFC alone", after / before, most=0.1,
                 spread=f"{after:.0f} against {before:.0f}")
    yield Figure("the same, share of the sink's link", 7 * MIB / RATE / controlled["mean_s"],
                 spread=f"{7 * MIB / RATE / plain['mean_s']:.3f} with PFC alone")


def dcqcn_victim() -> Iterator[Figure]:
    yield Figure("DCQCN: victim, slowdown", first_job(victim_of(DCQCN))["slowdown"]["value"],
                 most=1.3)


def dcqcn_parking_lot() -> Iterator[Figure]:
    for name, options, most in (("PFC alone", PFC, float("inf")), ("DCQCN", DCQCN, 0.2)):
        jobs = over_roce(fat_tree(12, 3, 1), "parking-lot", *THREE_TRIALS,
                         options=options)["arms"][0]["jobs"]
        yield Figure(f"{name}: parking lot, the share furthest from equal",
                     max(abs(job["share"] * len(jobs) - 1) for job in jobs), most=most,
                     spread=" ".join(f"{job['share']:.1%}" for job in jobs))


def dcqcn_causes() -> Iterator[Figure]:
    """A ring whose uplink an incast fills only in bursts, and two rings that keep one full."""
    for code, fabric, words in (
            ("ecn-throttling", fat_tree(8, 2, 1) + ",uplink=150Mbps",
             ["victim-flow", "--set", "victim.traffic_class=106", "--set", "duration=4s"]),
            ("shared-link", fat_tree(4, 2, 1),
             ["--job", "ring-allreduce,size=1MB,ranks=0,2",
              "--job", "ring-allreduce,size=1MB,ranks=1,3,background=true"])):
        result = over_roce(fabric, *words, options=DCQCN)
        job = first_job(result)
        causes = [each["code"] for each in result["findings"] if "slowdown" in each["evidence"]]
        yield Figure(f"DCQCN: a job slowed by marks, {code} findings", count_of(result, code), 1, 1,
                     f"slowdown {job['slowdown']['value']:.2f}, "
                     f"{job['together']['counters']['cnps_handled']:.0f} CNPs, {causes}")


def demo() -> Iterator[Figure]:
    for spines in (1, 4):
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            printed = output_of([str(ROOT / "scripts/demo"),
                                 fat_tree(8, 2, spines, ALL_BUSY_RATE)], CROSSTALK_DEMO=folder)
            took = time.monotonic() - began
        yield Figure(f"scripts/demo with spines={spines}, seconds", took, most=60)
        yield Figure("the same, reports of a run over verbs", printed.count("over verbs."), 1, 1)
        yield Figure("the same, warnings", printed.count("warning ["), most=0)


CASES = (roce_ring, roce_four_rings, roce_victim, dcqcn_lone_flow, dcqcn_incast, dcqcn_victim,
         dcqcn_parking_lot, dcqcn_causes, demo)
