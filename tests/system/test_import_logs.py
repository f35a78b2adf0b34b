"""Benchmark logs as launchers, forks and mistaken builds leave them."""
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import ROOT
from harness import ask, codes_of

pytestmark = pytest.mark.quick

HALF = "time algbw busbw #wrong"


def nccl_log(hosts="a b", row="4000000 1000000 float sum -1", half="200.0 20.00 20.00 0", halves=2,
             program="all_reduce"):
    return "".join([
        f"# Collective test starting: {program}_perf\n" if program else "",
        "# nThread 1 nGpus 1 warmup iters: 5 iters: 20 validation: 1\n",
        *(f"#  Rank {rank} Group 0 Pid 9 on {host} device 0 [0x1b] GPU\n"
          for rank, host in enumerate(hosts.split())),
        f"# size count type redop root {' '.join([HALF] * halves)}\n",
        f"{row} {' '.join([half] * halves)}\n# Avg bus bandwidth : 20\n"])


def imported(text):
    Path("log").write_text(text)
    result = ask("import", "log", "-o", "log.h5", "--force")
    return {job["name"]: job["alone"] for arm in result["arms"] for job in arm["jobs"]}, result


@pytest.mark.parametrize("prefix", [
    "2026-03-04T05:06:07.{n}Z ", "[pod/job-launcher-{n}/main] ", "node{n}: ", "launcher-1  | ",
    "[2026-03-04 05:06:{n}] [1,0]<stdout>:", "Mar 04 05:06:{n} node1 bash[77]: "])
def test_any_launchers_prefix_or_timestamp_changes_nothing(prefix):
    seeds = ROOT / "tests/fuzz/seeds"
    for log in (nccl_log(), next(seeds.glob("imb/*")).read_text()):
        marked = "".join(f"{prefix.format(n=n)}{line}\n" for n, line in enumerate(log.splitlines()))
        assert imported(marked) == imported(log)


def test_an_unfinished_line_before_the_log_is_no_prefix():
    rows = "".join(f"{size} {size // 4} float sum -1 9.0 0.5 0.5 0 9.0 0.5 0.5 0\n"
                   for size in range(4400, 4600, 8))
    log = nccl_log().replace("# Avg", rows + "# Avg")
    assert imported(log.replace("# nThread", "Running... # nThread"))[0] == imported(log)[0]


def test_columns_are_found_by_their_headings():
    blank_operation = nccl_log(row="4000000 1000000 float -1", half="200.0 10.00 10.00 0",
                               program="hypercube")
    reordered = nccl_log(half="200.0 0 20.00 20.00").replace(HALF, "time #wrong algbw busbw")
    for log, busbw in (blank_operation, 10), (reordered, 20):
        jobs, result = imported(log)
        assert [job["mean_s"] for job in jobs.values()] == approx([200e-6] * 2)
        assert [job["busbw_GBps"] for job in jobs.values()] == approx([busbw] * 2)
        assert not codes_of(result)


@pytest.mark.parametrize("title, name", [("", "nccl:allreduce in-place"),
                                         ("#   out-of-place\n", "nccl:allreduce")])
def test_rccl_tests_may_have_one_half(title, name):
    jobs, _ = imported(nccl_log(halves=1).replace("# size", title + "# size"))
    assert list(jobs) == [name] and jobs[name]["mean_s"] == approx(200e-6)


def test_a_time_of_two_digits_takes_the_bandwidths_precision():
    jobs, _ = imported(nccl_log(row="17179869184 4294967296 float sum -1",
                                half="1.2e+07 1.39 1.39 0"))
    assert jobs["nccl:allreduce"]["busbw_GBps"] == approx(1.39)


def test_runs_on_other_hosts_are_named_by_them():
    jobs, _ = imported(nccl_log("a b") + nccl_log("a c", half="800.0 5.00 5.00 0"))
    assert " on a, c," in max(jobs, key=lambda name: jobs[name]["mean_s"])


def test_runs_of_one_rank_measured_no_fabric():
    runs = [nccl_log(host, half="5.0 800.00 0.00 0", program="") for host in "ab"]
    at_once = "".join(line for lines in zip(*(run.splitlines(True) for run in runs))
                      for line in lines)
    for log in ("".join(runs), at_once):
        [finding] = imported(log)[1]["findings"]
        assert (finding["code"], finding["severity"]) == ("one-host", "warning")
        assert len(finding["subjects"]) == 2


def test_osus_runs_from_host_and_gpu_memory_are_kept_apart():
    jobs, _ = imported("".join(
        f"# OSU MPI{kind} Bandwidth Test v7.5\n{buffers}# Size  Bandwidth (MB/s)\n1048576 {rate}\n"
        for kind, buffers, rate in [
            ("", "", 24000), ("-ROCM", "", 3000),
            ("-CUDA", "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n", 2000)]))
    assert {name: job["algbw_GBps"] for name, job in jobs.items()} == approx({
        "osu:bandwidth": 24, "osu:bandwidth device": 3, "osu:bandwidth device-to-host": 2})
