"""A seeded campaign of faults for `accept`."""
import json
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Iterator

from benchmarks.figure import Figure, median_figure
from benchmarks.launch import BUILD, CROSSTALK, lab, cost_of

FAT_TREE = "fat-tree:hosts=16,leaves=4,spines=4,rate=100Mbps"
RAILS = "rail-optimized:hosts=4,nics=4,spines=4,rate=100Mbps"
KINDS = ("slow host link", "slow uplink", "down", "swap", "slow host")


@dataclass
class Fault:
    spec: str
    names: set[tuple[str, str]]  # each finding's code and subject
    place: str  # two faults are not put in one place, where one would hide the other


def draw_fault(draw: random.Random, fabric: str, kind: str) -> Fault:
    def nic(number: int) -> str:
        return f"h{number}" if fabric == FAT_TREE else f"h{number // 4}/{number % 4}"

    def leaf(number: int) -> int:
        return number // 4 if fabric == FAT_TREE else number % 4

    one = draw.randrange(16)
    host = nic(one).split("/")[0]
    if kind == "slow host":
        return Fault(f"slow-host:{host}={draw.randint(25, 60)}%", {("slow-host", host)}, host)
    if kind == "swap":
        other = draw.choice([each for each in range(16) if leaf(each) != leaf(one) and
                             (fabric == FAT_TREE or each // 4 == one // 4)])
        return Fault(f"swap:{nic(one)},{nic(other)}",
                     {("miswired", nic(one)), ("miswired", nic(other))},
                     f"{host} {nic(other).split('/')[0]}")
    is_uplink = kind == "slow uplink" or (kind == "down" and draw.random() < 0.5)
    switch = f"leaf{leaf(one)}"
    link = f"{switch}-spine{draw.randrange(4)}" if is_uplink else f"{nic(one)}-{switch}"
    place = link if is_uplink else host
    if kind == "down":
        return Fault(f"down:{link}", {("link-down", link)}, place)
    return Fault(f"slow:{link}={draw.choice((80, 80, 70, 50, 25))}%", {("slow-link", link)}, place)


def names_exactly(fabric: str, faults: list[Fault], times: list[float]) -> bool:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [*lab(fabric, faults=(fault.spec for fault in faults)),
             CROSSTALK, "accept", "--json", "-o", f"{folder}/run.h5"],
            stdin=subprocess.DEVNULL, capture_output=True, text=True)
    times.append(time.monotonic() - began)
    findings = json.loads(done.stdout)["findings"] if done.returncode in (0, 1) else None
    named = findings and {(finding["code"], subject) for finding in findings
                          if finding["severity"] == "error"
                          for subject in finding["subjects"] or [""]}
    wanted = {name for fault in faults for name in fault.names}
    if findings is not None and set(named or ()) == wanted:
        return True
    print(f"  {fabric} {[fault.spec for fault in faults]}: "
          f"{done.stderr[-300:] if findings is None else findings}", file=sys.stderr)
    return False


def accept_faults() -> Iterator[Figure]:
    draw = random.Random(1)
    times: list[float] = []
    fabrics = (FAT_TREE, RAILS)
    singles = [(fabrics[case % 2], KINDS[case % 5]) for case in range(40)]
    yield Figure("single faults named exactly, of 40", sum(
        names_exactly(fabric, [draw_fault(draw, fabric, kind)], times) for fabric, kind in singles),
        38)
    doubles: list[tuple[str, list[Fault]]] = []
    while len(doubles) < 10:
        fabric = fabrics[len(doubles) % 2]
        one, other = (draw_fault(draw, fabric, draw.choice(KINDS)) for _ in range(2))
        if not set(one.place.split()) & set(other.place.split()):
            doubles.append((fabric, [one, other]))
    yield Figure("double faults named exactly, of 10",
                 sum(names_exactly(fabric, faults, times) for fabric, faults in doubles), 9)
    yield Figure("the longest accept with faults, seconds", max(times), most=45)


def accept_healthy() -> Iterator[Figure]:
    times: list[float] = []
    yield Figure("healthy runs with no error, of 20",
                 sum(names_exactly((FAT_TREE, RAILS)[run % 2], [], times) for run in range(20)), 20)
    yield Figure("the longest healthy accept, seconds", max(times), most=45)


def accept_simulated() -> Iterator[Figure]:
    """All of accept's decisions for 512 hosts with 8 NICs, and the simulated fabric under them."""
    command = [str(BUILD / "tests/decision_tests"), "--gtest_filter=AcceptAtFullSize.*"]
    runs = [cost_of(command) for _ in range(3)]
    yield median_figure("accept on 4,096 simulated NICs, seconds", [run[0] for run in runs],
                        most=20)
    yield Figure("its peak memory, GiB", max(run[1] for run in runs), most=1)


CASES = (accept_faults, accept_healthy, accept_simulated)
