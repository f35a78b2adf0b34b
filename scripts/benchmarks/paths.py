"""Chosen paths, pauses and priorities, in the lab."""
import tempfile
from typing import Any, Iterator

import h5py

from benchmarks.figure import Figure, range_of
from benchmarks.launch import report_in_lab

FOUR_SPINES = "fat-tree:hosts=8,leaves=2,spines=4,rate=200Mbps"
WIDE_SPINE = "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps,uplink=400Mbps"
SHORT = ["--set", "duration=300ms", "--set", "warmup=50ms"]


def trial_slowdowns(arm: Any) -> list[float]:
    return [together / alone for job in arm["jobs"] for together, alone in
            zip(job["together"]["trial_means_s"], job["alone"]["trial_means_s"])]


def uplink_shares(path: str) -> list[float]:
    """What each leaf sent on each uplink when all ran together, over the mean of its phase."""
    with h5py.File(path) as record:
        names = [record["counters"][key].asstr()[:] for key in ("host", "nic", "meaning")]
        uplinks = [row for row, (switch, port, meaning) in enumerate(zip(*names))
                   if "leaf" in switch and "spine" in port and meaning == "switch_bytes_out"]
        samples = {key: column[:] for key, column in record["counter_samples"].items()}
        kinds = record["phases/kind"].asstr()[:]
    shares = []
    for phase in (phase for phase, kind in enumerate(kinds) if kind == "together"):
        values = [samples["value"][(samples["counter"] == row) & (samples["phase"] == phase)]
                  for row in uplinks]
        sent = [float(each[-1] - each[0]) for each in values]
        shares += [each * len(sent) / sum(sent) for each in sent]
    return shares


def four_rings(policy: str, *words: str, options: tuple[str, ...] = (), output: str = "") -> Any:
    return report_in_lab(FOUR_SPINES, "disjoint-paths", "--set", f"paths={policy}", "--set",
                         "trials=5", *SHORT, *words, options=options, output=output)["arms"][0]


def disjoint() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        values = trial_slowdowns(four_rings("disjoint", "--switch-counters",
                                            "cat /run/crosstalk/switches.csv",
                                            output=f"{folder}/run.h5"))
        shares = uplink_shares(f"{folder}/run.h5")
    yield Figure("four rings, disjoint, worst slowdown in any trial", max(values), most=1.05)
    yield Figure("the same, emptiest uplink's bytes over the mean", min(shares), 0.75,
                 spread=f"fullest {max(shares):.3f}")
    values = trial_slowdowns(four_rings("collide"))
    yield Figure("four rings, collide, slowdown", sum(values) / len(values), 3.4, 4.6,
                 range_of(values))
    values = trial_slowdowns(four_rings("disjoint", options=("--silent-switches",)))
    yield Figure("disjoint with silent switches, worst in any trial", max(values), most=1.1)


def gain_over_hash() -> Iterator[Figure]:
    for job in report_in_lab(FOUR_SPINES, "disjoint-paths", *SHORT)["arms"][1]["jobs"]:
        low, high = job["gain"]["ci95"]
        yield Figure(f"gain of ring {job['name']} over hash, lower end", low, 0.001,
                     spread=f"{job['gain']['value']:.3f}, up to {high:.3f}")
        yield Figure("the model's gain, within that interval", job["expected_gain"], low, high)


def victim_flow() -> Iterator[Figure]:
    for options in ((), ("--lossless",)):
        result = report_in_lab(WIDE_SPINE, "victim-flow", "--set", "trials=3", "--set",
                               "duration=1s", options=options)
        shared, apart = (arm["jobs"][0]["slowdown"]["value"] for arm in result["arms"])
        found = sum(finding["code"] == "pause-spreading" for finding in result["findings"])
        if options:
            yield Figure("victim, lossless, slowdown", shared, 1.5)
            yield Figure("victim, lossless, in its own class", apart, most=1.15)
        else:
            yield Figure("victim, no pauses, slowdown", shared, most=1.1)
        yield Figure("pause-spreading findings", found, len(options), len(options))


def parking_lot() -> Iterator[Figure]:
    result = report_in_lab("fat-tree:hosts=12,leaves=3,spines=1,rate=100Mbps", "parking-lot",
                           "--set", "trials=3", *SHORT, options=("--lossless",))
    shares = {job["name"]: job["share"] for job in result["arms"][0]["jobs"] if job["share"]}
    yield Figure("parking lot, senders whose share is reported", len(shares), 4, 4,
                 ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


def priority() -> Iterator[Figure]:
    none, intensity = report_in_lab("fat-tree:hosts=4,leaves=2,spines=1,rate=200Mbps", "priority",
                                    "--set", "trials=3", "--set", "duration=2s")["arms"]
    yield Figure("priority, the favoured job's slowdown", intensity["jobs"][0]["slowdown"]["value"],
                 most=1.15, spread=f"{none['jobs'][0]['slowdown']['value']:.3f} with none")
    yield Figure("priority, wasted GPU-seconds", intensity["wasted_gpu_s"],
                 most=none["wasted_gpu_s"])


def limited_icmp() -> Iterator[Figure]:
    """Five of the scenario's trials, since each switch answers a host once a second."""
    with tempfile.TemporaryDirectory() as folder:
        report_in_lab(FOUR_SPINES, "disjoint-paths", "--set=trials=5", *SHORT,
                      options=("--limit-icmp",), output=f"{folder}/run.h5")
        with h5py.File(f"{folder}/run.h5") as record:
            traced = record["paths/learnt"][:] == b"traced"
    yield Figure("disjoint-paths under rate-limited switches, % of paths traced",
                 100 * traced.mean(), 100, spread=f"of {len(traced)}")


CASES = (disjoint, gain_over_hash, victim_flow, parking_lot, priority, limited_icmp)
