"""The same records of the RoCE lab through each simulator that this machine has."""
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Any, Iterator

from benchmarks.emulated_roce import DCQCN, PFC, THREE_TRIALS, fat_tree
from benchmarks.figure import Figure
from benchmarks.launch import CROSSTALK, output_of, report_in_lab

RATE = 50e6 / 8
PROGRAM_VARIABLES = {"ns3": "NS3", "astra-sim-ns3": "ASTRA_SIM_NS3", "htsim": "HTSIM",
                     "htsim-uec": "HTSIM_UEC"}


@dataclass
class Experiment:
    fabric: str
    options: tuple[str, ...]
    words: tuple[str, ...]


TWO_RINGS = ("--job", "ring-allreduce,name=a,size=1MB,ranks=0,2",
             "--job", "ring-allreduce,name=b,size=1MB,ranks=1,3", "--set", "duration=3s",
             *THREE_TRIALS)
VICTIM = ("victim-flow", "--set", "victim.traffic_class=106", "--set", "duration=4s", *THREE_TRIALS)
WIDE_SPINE = fat_tree(8, 2, 1, RATE) + ",uplink=200Mbps"
EXPERIMENTS = {
    "two rings, PFC": Experiment(fat_tree(4, 2, 1, RATE), PFC, TWO_RINGS),
    "two rings, DCQCN": Experiment(fat_tree(4, 2, 1, RATE), DCQCN, TWO_RINGS),
    "incast, PFC": Experiment(fat_tree(8, 2, 1, RATE), PFC,
                              ("--job", "incast,size=1MB", "--set", "duration=4s", *THREE_TRIALS)),
    "victim-flow, PFC": Experiment(WIDE_SPINE, PFC, VICTIM),
    "victim-flow, DCQCN": Experiment(WIDE_SPINE, DCQCN, VICTIM),
    "disjoint-paths, PFC": Experiment(fat_tree(8, 2, 4, RATE), PFC,
                                      ("disjoint-paths", "--set", "link_time=160ms",
                                       "--set", "trials=6"))}


def validation_of(record: str, simulator: str, *words: str) -> Any:
    """The cause instead, if the export is refused."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([CROSSTALK, "export", record, "--to", simulator, "-o", folder,
                               *words], capture_output=True, text=True)
        if done.returncode != 0:
            return done.stderr.strip()
        if "of which 0 can be scored" not in done.stdout:
            output_of([f"{folder}/run.sh"])
        return json.loads(subprocess.run(
            [CROSSTALK, "validate", record, "--from", simulator, folder, "--json"],
            stdout=subprocess.PIPE).stdout)


def job_figures(name: str, job: Any, limit: float) -> Iterator[Figure]:
    for kind in ("alone", "together"):
        phase = job[kind]
        if not phase:
            continue
        if phase["error"] is None:
            print(f"{name}, {kind}: not scored, because {phase['unscored_because']}")
            continue
        pauses = phase["pauses"]
        margin = phase["error_margin"]
        yield Figure(f"{name}, {kind}", phase["error"], margin - limit, limit - margin,
                     (f"±{margin:.3f} " if margin else "") +
                     (f"{pauses['predicted']:.1f} pauses for {pauses['measured']:.1f}"
                      if pauses else ""))
    if slowdown := job["slowdown"]:
        yield Figure(f"{name}, slowdown", slowdown["error"],
                     spread=f"{slowdown['predicted']:.2f} for {slowdown['measured']:.2f}")


def gains_by_trial(arms: Any, side: str) -> list[float]:
    """Of the second arm over the first, as a mean over the jobs."""
    hashed, disjoint = ([[trial[side] for trial in job["together"]["trials"]]
                         for job in arm["jobs"]] for arm in arms)
    return [statistics.mean(before / after - 1 for before, after in zip(*trial))
            for trial in zip(zip(*hashed), zip(*disjoint))]


def ns3_targets(experiment: str, result: Any) -> Iterator[Figure]:
    yield Figure(f"ns3, {experiment}: phases with drops",
                 sum(each["code"] == "simulator-drops" for each in result["findings"]), most=0)
    judged = [job["together"] or job["alone"] for arm in result["arms"] for job in arm["jobs"]]
    if len(result["arms"]) == 2 and all(phase["trials"] for phase in judged):
        predicted, measured = (gains_by_trial(result["arms"], side)
                               for side in ("predicted_s", "measured_s"))
        yield Figure("the same, range of the gain over trials", max(predicted) - min(predicted),
                     0.1, spread=" ".join(f"{one:+.0%}/{other:+.0%}"
                                          for one, other in zip(predicted, measured)))


def scoreboard() -> Iterator[Figure]:
    simulators = ["simgrid", *(name for name, variable in PROGRAM_VARIABLES.items()
                               if os.environ.get(variable))]
    with tempfile.TemporaryDirectory() as folder:
        calibration = f"{folder}/calibration.h5"
        report_in_lab(fat_tree(8, 2, 1, RATE), "calibration", options=("--rdma", *PFC),
                      output=calibration)
        for number, (name, experiment) in enumerate(EXPERIMENTS.items()):
            record = f"{folder}/{number}.h5"
            report_in_lab(experiment.fabric, *experiment.words,
                          options=("--rdma", *experiment.options), output=record)
            for simulator in simulators:
                yield from figures_of(name, simulator, validation_of(
                    record, simulator, "--calibration", calibration, "--with",
                    f"ecn={str(experiment.options == DCQCN).lower()}"))


def figures_of(experiment: str, simulator: str, result: Any) -> Iterator[Figure]:
    if isinstance(result, str):
        print(f"{simulator}, {experiment}: {result}")
        return
    has_target = simulator == "ns3" and experiment.startswith("two rings")
    for arm in result["arms"]:
        for job in arm["jobs"]:
            name = f"{arm['name']} {job['name']}".removeprefix("default ")
            yield from job_figures(f"{simulator}, {experiment}: {name}", job,
                                   0.15 if has_target else float("inf"))
    if simulator == "ns3":
        yield from ns3_targets(experiment, result)


CASES = (scoreboard,)
