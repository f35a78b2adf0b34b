"""Seeded campaigns of faults for `accept`, in the lab."""
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, lab

FAT_TREE = "fat-tree:hosts=16,leaves=4,spines=4,rate=100Mbps"
RAILS = "rail-optimized:hosts=4,nics=4,spines=4,rate=100Mbps"
KINDS = ("slow host link", "slow uplink", "down", "swap", "slow host")
RDMA_KINDS = (*KINDS, "loss", "mtu", "dead leaf")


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
    is_uplink = kind in ("slow uplink", "loss", "mtu") or (kind == "down" and draw.random() < 0.5)
    switch = f"leaf{leaf(one)}"
    if kind == "dead leaf":
        return Fault(f"down:{switch}", {("switch-down", switch)}, switch)
    link = f"{switch}-spine{draw.randrange(4)}" if is_uplink else f"{nic(one)}-{switch}"
    place = link if is_uplink else host
    if kind == "loss":
        return Fault(f"loss:{link}=1%", {("link-loss", link)}, place)
    if kind == "mtu":
        return Fault(f"mtu:{link}=1500", {("mtu-mismatch", link)}, place)
    if kind == "down":
        return Fault(f"down:{link}", {("link-down", link)}, place)
    return Fault(f"slow:{link}={draw.choice((80, 80, 70, 50, 25))}%", {("slow-link", link)}, place)


def names_exactly(fabric: str, faults: list[Fault], times: list[float], rdma: bool = False) -> bool:
    # The emulated NICs take more CPU than TCP does.
    words = (fabric.replace("100Mbps", "25Mbps"), "--rdma") if rdma else (fabric,)
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [*lab(*words, faults=(fault.spec for fault in faults)),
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


def accept_rdma() -> Iterator[Figure]:
    draw = random.Random(1)
    times: list[float] = []
    fabrics = (FAT_TREE, RAILS)
    singles = [(fabrics[case // 8 % 2], RDMA_KINDS[case % 8]) for case in range(40)]
    yield Figure("RDMA: single faults named exactly, of 40", sum(
        names_exactly(fabric, [draw_fault(draw, fabric, kind)], times, rdma=True)
        for fabric, kind in singles), 39)
    healthy = sum(names_exactly(fabrics[run % 2], [], times, rdma=True) for run in range(10))
    with subprocess.Popen(["timeout", "1h", "sh", "-c", "while :; do :; done"]) as busy:
        try:
            healthy += sum(names_exactly(fabrics[run % 2], [], times, rdma=True)
                           for run in range(10))
        finally:
            busy.terminate()
    yield Figure("RDMA: healthy runs with no error, of 20, 10 beside a busy core", healthy, 20)
    yield Figure("RDMA: the longest accept, seconds", max(times))


def outputs_after(strike: str) -> dict[str, str]:
    """What each output holds, once a run with an earlier PASS in all of them has ended."""
    with tempfile.TemporaryDirectory() as folder:
        files = {flag: Path(folder, flag)
                 for flag in ("output", "html", "junit", "prometheus", "csv")}
        for file in files.values():
            file.write_text("PASS")
        subprocess.run([*lab("fat-tree:hosts=6,leaves=2,spines=2,rate=25Mbps"), "sh", "-c",
                        f'{strike} & exec "$@"', "-", CROSSTALK, "accept", "--force", "--soak=1h",
                        "--set=timeout=3s", *(f"--{flag}={file}" for flag, file in files.items())],
                       stdin=subprocess.DEVNULL, capture_output=True, timeout=200)
        shown = subprocess.run([CROSSTALK, "report", files.pop("output")], capture_output=True,
                               text=True).stdout
        return {"record": shown, **{flag: file.read_text() for flag, file in files.items()}}


def accept_interrupted() -> Iterator[Figure]:
    """The moments span one whole pass, from the time at which the ranks have started."""
    draw = random.Random(1)
    verdicts = named = 0
    for case in range(30):
        host, signal = f"h{draw.randrange(6)}", ("KILL", "STOP")[case % 2]
        strike = (f'[ "$(hostname)" != {host} ] || '
                  f"{{ sleep {draw.uniform(1, 9):.2f}; kill -{signal} $$; }}")
        outputs = outputs_after(strike)
        verdicts += all("incomplete-run" in text for text in outputs.values())
        is_named = all(any("host-missing" in line and re.search(rf"(?<![</\w]){host}\b", line)
                           for line in text.splitlines()) for text in outputs.values())
        named += is_named
        if not is_named:
            print(f"  {strike}: {outputs['record'][:400]}", file=sys.stderr)
    yield Figure("killed or frozen hosts that left a FAIL in every output, of 30", verdicts, 30)
    yield Figure("those that every output names", named)


def accept_quick() -> Iterator[Figure]:
    for name, hosts in (("one host", 1), ("four hosts", 4)):
        with tempfile.TemporaryDirectory() as folder:
            fabric = f"rail-optimized:hosts={hosts},nics=4,spines=2,rate=25Mbps"
            began = time.monotonic()
            subprocess.run([*lab(fabric, "--rdma"),
                            CROSSTALK, "accept", "--quick", "-o", f"{folder}/run.h5"],
                           stdin=subprocess.DEVNULL, capture_output=True, check=True)
        yield Figure(f"accept --quick on {name} with 4 NICs, and the lab's start, s",
                     time.monotonic() - began, most=5)


CASES = (accept_faults, accept_healthy, accept_rdma, accept_interrupted, accept_quick)
