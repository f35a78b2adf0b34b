"""`accept` on 512 simulated hosts with 8 NICs each, half on two tiers and half on three."""
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import SPEED, cost_of, output_of

CAMPAIGN = str(SPEED / "accept_campaign")


@dataclass
class Score:
    faults: int
    named: int
    false_errors: int
    drained: int  # healthy hosts
    passed: bool
    seconds: float


def campaign(case: str, runs: int) -> list[Score]:
    def score(seed: int) -> Score:
        line = output_of([CAMPAIGN, case, str(seed), "1"])
        faults, named, wrong, drained, passed, seconds = line.split("\t")[1:7]
        if named != faults or wrong != "0":
            print(f"  {case} {line[:600]}", file=sys.stderr)
        return Score(int(faults), int(named), int(wrong), int(drained), passed == "1",
                     float(seconds))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(score, range(runs)))


def accept_simulated() -> Iterator[Figure]:
    """The simulated time has switches that answer 100 probes a second."""
    for tiers, score in zip((2, 3), campaign("timed", 2)):
        yield Figure(f"accept on 4,096 NICs and {tiers} tiers, simulated seconds", score.seconds,
                     most=180)
    seconds, memory = cost_of([CAMPAIGN, "ten", "1", "1"])
    yield Figure("its decisions and the simulation, with ten faults, seconds", seconds, most=20)
    yield Figure("its peak memory, GiB", memory, most=1)


def accept_single_faults() -> Iterator[Figure]:
    scores = campaign("single", 1000)
    yield Figure("1,000 single faults: false PASS", sum(each.passed for each in scores), most=0)
    yield Figure("named exactly, %", sum(each.named == 1 and each.false_errors == 0
                                         for each in scores) / 10, 99)
    yield Figure("healthy hosts drained", sum(each.drained for each in scores), most=0)
    yield Figure("the longest, simulated seconds", max(each.seconds for each in scores))


def accept_many_faults() -> Iterator[Figure]:
    scores = campaign("ten", 100)
    yield Figure("100 runs with ten faults: named, %", sum(each.named for each in scores) / 10, 98)
    yield Figure("their false errors", sum(each.false_errors for each in scores))
    for case, runs in (("healthy", 200), ("adaptive", 100)):
        yield Figure(f"{runs} {case} runs without a fault: errors",
                     sum(each.false_errors for each in campaign(case, runs)), most=0)


CASES = (accept_simulated, accept_single_faults, accept_many_faults)
