"""Plans, searches and scores for thousands of NICs."""
import json
import statistics
import tempfile
from pathlib import Path
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, ROOT, SPEED, cost_of, output_of

AT_SCALE = str(SPEED / "at_scale")


def fabric_of(kind: str, hosts: int) -> str:
    return f"{kind}:hosts={hosts},nics=8,radix=64,rate=400Gbps"


def shipped_at_scale() -> Iterator[Figure]:
    for name in sorted(path.stem for path in ROOT.glob("scenarios/*.toml")):
        for hosts in (512, 2048):
            plan = json.loads(output_of([CROSSTALK, "plan", name, "--json", "--set=classes=138,106",
                                         "--fabric", fabric_of("rail-optimized", hosts)]))
            yield Figure(f"{name} planned on {hosts} x 8, minutes",
                         (plan["run_s"] + plan["setup_s"]) / 60, most=10,
                         spread=f"{plan['setup_s'] / 60:.1f} of set-up")
            yield Figure("  its record, GB", plan["record_bytes"] / 1e9, most=2)


def steered(fabric: str, *faults: str) -> list[tuple[str, list[int]]]:
    """Each seed's verdict; and its flows, those that collide by hash, in truth and by the report,
    its rounds, and those that collide by round 200."""
    lines = output_of([AT_SCALE, "steer", fabric, "50", *faults]).splitlines()
    return [(line.split()[0], [int(word) for word in line.split()[1:]]) for line in lines]


def disjoint_at_scale() -> Iterator[Figure]:
    for kind in ("fat-tree", "rail-optimized"):
        for hosts in (64, 512):
            seeds = steered(fabric_of(kind, hosts))
            flows, hashed, left, _, rounds, early = zip(*(counts for _, counts in seeds))
            yield Figure(f"silent {kind} of {hosts} x 8, % colliding in the worst seed",
                         100 * max(left) / flows[0], most=2,
                         spread=f"{100 * statistics.mean(hashed) / flows[0]:.1f} by hash")
            yield Figure("  % colliding by round 200, in the worst seed",
                         100 * max(early) / flows[0], most=2,
                         spread=f"mean {100 * statistics.mean(early) / flows[0]:.2f}")
            yield Figure("  the most rounds, until none collide or it gives up", max(rounds),
                         spread=f"median {statistics.median(rounds):.0f}")
            yield Figure("  seeds that held and gave the true count, of 50", sum(
                verdict == "held" and counts[2] == counts[3] for verdict, counts in seeds), 50)
            yield Figure("  seeds that failed where the NICs ignore the label, of 50", sum(
                verdict == "failed"
                for verdict, _ in steered(fabric_of(kind, hosts), "ignore-flow-label")), 50)


def all_pairs_at_scale() -> Iterator[Figure]:
    few, many = (cost_of([AT_SCALE, "all-pairs", fabric_of("rail-optimized", hosts)])
                 for hosts in (32, 128))
    yield Figure("accept --all-pairs on 256 simulated NICs, seconds", few[0])
    yield Figure("  on 1,024", many[0], spread=f"{many[1]:.1f} GiB")


def validate_at_scale() -> Iterator[Figure]:
    record = str(ROOT / "tests/fixtures/format-1.h5")
    with tempfile.TemporaryDirectory() as folder:
        times = Path(folder, "times.csv")
        times.write_text("arm,job,phase,trial,iteration_s\n" + "".join(
            f"flows=1,gpt,alone,{trial},{0.16 + 1e-7 * (trial * 20 + each)}\n"
            for trial in range(3000) for each in range(20)))
        yield Figure("validate on 3,000 predicted trials of 20 iterations, seconds",
                     cost_of([CROSSTALK, "validate", record, "--from", "mine", str(times)])[0],
                     most=2)


CASES = (shipped_at_scale, disjoint_at_scale, all_pairs_at_scale, validate_at_scale)
