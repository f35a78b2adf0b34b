"""`import`: other benchmarks' logs, checked against the figures that they print."""
import json
import re
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK, ROOT
from harness import SAMPLES, ask, call, codes_of, measure, mpirun, needs_samples, refusal_of, table

pytestmark = pytest.mark.quick

LOGS = SAMPLES / "results"
SEEDS = ROOT / "tests/fuzz/seeds"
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


def jobs_of(result):
    return {(job["name"], job["size"]): job["alone"]
            for arm in result["arms"] for job in arm["jobs"]}


def edited(seed, old, new):
    text = (SEEDS / seed).read_text()
    assert old in text
    Path("edited.log").write_text(text.replace(old, new))
    return "edited.log"


def test_imb_gives_the_slowest_ranks_time_for_the_whole_buffer():
    result = imported(SEEDS / "imb/mpi1.log")
    jobs = jobs_of(result)
    assert {key: alone["mean_s"] * 1e6 for key, alone in jobs.items()} == approx({
        ("pingpong", 0): 2.5, ("pingpong", 1 << 20): 100,
        ("mpi:alltoall on 2 ranks", 2 << 20): 100, ("mpi:alltoall on 4 ranks", 4 << 20): 200,
        ("mpi:reduce-scatter", 16384): 8, ("imb:multi-bcast group 0", 4096): 2,
        ("imb:multi-bcast group 1", 4096): 4, ("imb:uniband", 4 << 20): 41943.04,
        ("mpi:barrier", 0): 3})
    assert jobs["pingpong", 1 << 20]["busbw_GBps"] == approx(20.97152)
    assert jobs["mpi:alltoall on 4 ranks", 4 << 20]["busbw_GBps"] == approx(3 * 2**20 / 200e3)
    [skipped] = result["findings"]
    assert skipped["code"] == "log-rows-skipped" and "mpi1.log:22" in skipped["summary"]


def test_an_older_imb_printed_the_whole_vector_of_reduce_scatter():
    log = edited("imb/mpi1.log", "2021.7", "2018 Update 1")
    assert ("mpi:reduce-scatter", 4096) in jobs_of(imported(log))


@pytest.mark.parametrize("unit, bytes_per_second", [
    ("MB/sec", 2**20), ("MiB/sec", 2**20), ("Gb/sec", 1e9 / 8)])
def test_perftests_bandwidth_is_in_its_own_units(unit, bytes_per_second):
    result = imported(edited("perftest/write_bw.log", "MB/sec", unit))
    alone = jobs_of(result)["perftest:write_bw", 65536]
    assert alone["algbw_GBps"] == approx(10000 * bytes_per_second / 1e9)
    assert not result["findings"]


def test_perftests_rows_of_one_size_are_one_run():
    log = edited("perftest/write_bw.log", " 2          5000             8.00               7.63",
                 " 65536 2500 0.00 5000.00")
    [alone] = jobs_of(imported(log)).values()
    assert (alone["trials"], alone["algbw_GBps"]) == (1, approx(7500 * 2**20 / 1e9))


def test_perftests_latency_has_quantiles_only_where_it_lists_its_iterations():
    jobs = jobs_of(imported(SEEDS / "perftest/send_lat.log"))
    average, listed = jobs["perftest:send_lat", 2], jobs["perftest:send_lat", 4]
    assert (average["mean_s"], average["p50_s"]) == (approx(1.25e-6), None)
    assert (listed["mean_s"], listed["p50_s"], listed["p99_s"]) == approx((4e-6, 3e-6, 7e-6))


@pytest.mark.parametrize("seed, old, new, code", [
    ("imb/mpi1.log", "# All processes entering MPI_Finalize", "", "log-cut-short"),
    ("imb/mpi1.log", "Msg/sec\n      4194304           10       100.00           24",
     "Msg/sec defects\n 4194304 10 100.00 24 1.00", "log-wrong-values"),
    ("perftest/write_bw.log", "0.160000\n-----", "0.160000\n Completion with error at client\n",
     "log-run-failed"),
    ("perftest/write_bw.log", "7.63", "nan", "log-rows-skipped")])
def test_a_fault_in_a_log_is_a_finding(seed, old, new, code):
    Path("log").write_text(Path(edited(seed, old, new)).read_text().rstrip("-\n"))
    assert code in codes_of(imported("log"))


@pytest.mark.parametrize("seed, old, new, cause", [
    ("imb/mpi1.log", "MPI-1 part", "MPI-NBC part", ":2: this is IMB's MPI-NBC part"),
    ("imb/mpi1.log", "Intel(R) MPI Benchmarks", "", ":25: the size of Reduce_scatter changed"),
    ("perftest/write_bw.log", "RDMA_Write BW Test", "", ":7: this table does not say which test"),
    ("perftest/write_bw.log", "MB/sec", "GB/sec", ":7: this table has no t_avg"),
    ("perftest/send_lat.log", "#, usec", "#, cycles", ":7: its times are in cycles"),
    ("log/nccl_iterations.json", "110.0", '"nan"', "entry 3 of times_us for size 1000000")])
def test_a_log_that_would_be_misread_is_refused(seed, old, new, cause):
    assert cause in refusal_of("import", edited(seed, old, new), "-o", "log.h5")
