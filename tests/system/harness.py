"""Starts the program as its users do."""
import contextlib
import json
import os
import subprocess
import time

import h5py
import pytest

from benchmarks.launch import CROSSTALK, ROOT

SAMPLES = ROOT.parent / "shared/samples"
QUICK = {"trials": 1, "duration": "100ms", "warmup": "20ms"}
SCHEDULED = ["ring-allreduce", "ring-reduce-scatter", "ring-allgather", "reduce-scatter-incast",
             "incast", "broadcast", "all-to-all", "permutation", "pipeline", "pingpong"]
SWITCHES = ["--switch-counters", "cat /run/crosstalk/switches.csv"]
# For labs whose hosts share a few cores.
ANY_HOST_SPEED = "--set=min_host_speed=0%"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the sample files are not here")


def require(is_met, reason):
    """Skips on a machine that cannot run the test, but never in CI."""
    if not is_met:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def mpirun(ranks, *options):
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", str(ranks),
            "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
            "--mca", "odls_base_sigkill_timeout", "0", *options]


def run_words(*words, jobs=(), output="run.h5", **settings):
    words = [CROSSTALK, "run", *words, "-o", str(output)]
    for job in jobs:
        words += ["--job", job]
    for key, value in {**QUICK, **settings}.items():
        if value is not None:
            words += ["--set", f"{key}={value}"]
    return words


@contextlib.contextmanager
def started(command, **options):
    """A process that is ended, by its id, however the test goes."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def call(command, status=0, timeout=120, **options):
    with started(command, **options) as process:
        output, errors = process.communicate(timeout=timeout)
    assert status in (None, process.returncode), errors
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def measure(launcher, *words, **settings):
    """Runs a scenario, and gives its JSON report."""
    return json.loads(call(launcher + run_words("--json", *words, **settings)).stdout)


def accept(launcher, *words, status=1):
    command = launcher + [CROSSTALK, "accept", "-o", "run.h5", "--json", *words]
    return json.loads(call(command, status).stdout)


def ask(*words, status=0):
    """A command's JSON."""
    return json.loads(call([CROSSTALK, *map(str, words), "--json"], status).stdout)


def refusal_of(*words):
    """The one complaint of a command that needs no launcher."""
    [message] = complaints(call([CROSSTALK, *map(str, words)], status=2, timeout=20).stderr)
    return message


def report(path="run.h5"):
    return ask("report", path)


def jobs_of(result, arm=0):
    return {job["name"]: job for job in result["arms"][arm]["jobs"]}


def codes_of(result):
    return {finding["code"] for finding in result["findings"]}


def findings_of(result, code):
    return [finding for finding in result["findings"] if finding["code"] == code]


def errors_of(result):
    return sorted((finding["code"], *finding["subjects"]) for finding in result["findings"]
                  if finding["severity"] == "error")


def assert_every_arm_measured(result, arms, iterations=5):
    assert result["complete"] and len(result["arms"]) == arms
    for arm in result["arms"]:
        assert arm["jobs"][0]["alone"]["iterations"] >= iterations, arm["name"]


def complaints(errors):
    return [line for line in errors.splitlines() if line.startswith("crosstalk: error:")]


def table(name, path="run.h5"):
    """A table's columns, with text decoded."""
    with h5py.File(path) as record:
        return {column: (data.asstr() if data.dtype.kind == "O" else data)[:]
                for column, data in record[name].items()}


def about(path="run.h5"):
    columns = table("about", path)
    return dict(zip(columns["key"], columns["value"]))


def uplink_bytes(phase):
    """What leaf0 sent on each uplink, by the switch's own counts."""
    counters, samples = table("counters"), table("counter_samples")
    sent = {}
    for row, port in enumerate(counters["nic"]):
        if (counters["host"][row], counters["meaning"][row]) == ("leaf0", "switch_bytes_out"):
            values = samples["value"][(samples["counter"] == row) & (samples["phase"] == phase)]
            if "spine" in port:
                sent[port] = values[-1] - values[0]
    return sent


def wait_for(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
