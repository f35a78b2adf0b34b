"""`import`: other benchmarks' logs, checked against the figures that they print."""
import json
import re
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK
from harness import SAMPLES, ask, call, codes_of, measure, mpirun, needs_samples, refusal_of, table

pytestmark = pytest.mark.quick

LOGS = SAMPLES / "results"
NUMBER = r" +([\d.]+(?:e\+\d+)?)"
# Size, and then time and both bandwidths, out of place and in place.
NCCL_ROW = re.compile(rf"(\d+) +\d+ +[a-z]\w+(?: +[a-z]+)?(?: +-?\d+)?{NUMBER * 3} +\S+"
                      rf"{NUMBER * 3} +\S+ *$", re.MULTILINE)


def imported(log, *words):
    return ask("import", log, "-o", "log.h5", *words)


def rows_of(result):
    return [(job["size"], job["alone"]) for arm in result["arms"] for job in arm["jobs"]]


@needs_samples
@pytest.mark.parametrize("name, pattern", [
    ("old_allgather", "allgather"), ("old_allreduce", "allreduce"), ("old_broadcast", "broadcast"),
    ("old_alltoall", "alltoall"), ("wrong_unchecked_pkb", "allreduce"),
    ("old_tagged_info", "allreduce"), ("2.18_allgather_8", "allgather"),
    ("tests2.17_two_runs", None), ("tests2.17_multi_collective", None)])
def test_an_nccl_tests_log_keeps_every_time_and_bus_bandwidth(name, pattern):
    log = LOGS / f"nccl_{name}.log"
    if pattern:
        assert "--pattern" in refusal_of("import", log, "-o", "log.h5")
    result = imported(log, *(["--pattern", pattern] if pattern else []))
    printed = sorted((int(row[0]), float(row[half]), float(row[half + 2]))
                     for row in NCCL_ROW.findall(log.read_text()) for half in (1, 4))
    kept = sorted((size, 1e6 * mean, size / mean / 1e9 * (alone["busbw_GBps"] or 0) /
                   (alone["algbw_GBps"] or 1))
                  for size, alone in rows_of(result) for mean in alone["trial_means_s"])
    assert result["imported"] and len(kept) == len(printed) > 0
    for own, theirs in zip(kept, printed):
        assert own[:2] == approx(theirs[:2]) and own[2] == approx(theirs[2], rel=0.01, abs=0.011)
    assert all(alone["p99_s"] is None for _, alone in rows_of(result))


@needs_samples
@pytest.mark.parametrize("name, size, microseconds", [
    ("5.7_bw", 8, 8 / 1.19), ("5.7_iallreduce", 8, 66.14), ("5.7_barrier", 0, 41.14),
    ("5.7_allreduce", 8, 118.9), ("5.3_latency", 4194304, 710)])
def test_an_osu_log(name, size, microseconds):
    rows = dict(rows_of(imported(LOGS / f"osu_{name}.log")))
    assert rows[size]["mean_s"] * 1e6 == approx(microseconds, 1e-3)


@needs_samples
def test_a_failed_run_is_reported_as_failed():
    message = refusal_of("import", LOGS / "nccl_tests2.17_failed.log", "-o", "log.h5")
    assert "failed" in message and "cnode2-016" in message
    assert not Path("log.h5").exists()


def test_a_sweep_in_nccl_tests_layout_reads_back_the_same():
    result = measure(mpirun(3), "--compare", "size=96KiB,3MiB", jobs=["ring-allreduce"])
    Path("sweep.log").write_text(call([CROSSTALK, "report", "run.h5", "--nccl-tests"]).stdout)
    again = imported("sweep.log")
    for (size, own), (same_size, read) in zip(rows_of(result), rows_of(again)[::2], strict=True):
        assert (size, own["busbw_GBps"]) == (same_size, approx(read["busbw_GBps"], 1e-3))
    call([CROSSTALK, "report", "log.h5", "--html", "page.html"])
    assert "CDF" not in Path("page.html").read_text()
    assert "not-compared" not in codes_of(ask("compare", "log.h5", "log.h5"))


def test_nccl_tests_json_is_read_without_its_environment():
    half = {"time": 1000, "alg_bw": 1.05, "bus_bw": 1.57, "nwrong": None}
    Path("log.json").write_text(json.dumps({
        "args": ["./all_reduce_perf"], "env": ["TOKEN=secret"], "average_bus_bandwidth": {},
        "config": {"iterations": 20, "devices": [{"hostname": f"n{n}"} for n in range(4)]},
        "results": [{"size": 1 << 20, "out_of_place": None, "in_place": half}]}))
    [(size, alone)] = rows_of(imported("log.json"))
    assert (size, alone["mean_s"], alone["busbw_GBps"]) == approx((1 << 20, 1e-3, 1.573), 1e-3)
    assert "secret" not in str(table("about", "log.h5")) + str(table("inputs", "log.h5"))
