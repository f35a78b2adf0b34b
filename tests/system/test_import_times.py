"""`import --alone --together`: distributions and slowdowns from other tools' iteration times."""
import json
import re
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK, ROOT
from harness import SAMPLES, ask, call, codes_of, needs_samples, refusal_of, table

pytestmark = pytest.mark.quick

SEEDS = ROOT / "tests/fuzz/seeds"
QUIET, BUSY = SEEDS / "times/quiet.csv", SEEDS / "times/busy.csv"
NCCL = SEEDS / "log/nccl_iterations.json"


def imported(*words, output="times.h5"):
    return ask("import", *words, "-o", output)


def only_job(result):
    [[job]] = [arm["jobs"] for arm in result["arms"]]
    return job


def written(text, name="t.csv"):
    Path(name).write_text(text)
    return name


def cdf_of(record):
    call([CROSSTALK, "report", record, "--html", "page.html", "--force"])
    [chart] = [svg for svg in re.findall(r"<svg.*?</svg>", Path("page.html").read_text(), re.S)
               if "CDF of iteration times (imported)" in svg]
    return chart


@needs_samples
@pytest.mark.parametrize("beside, mean_us, median_us, slowdown", [
    ("alltoall", 424.5, 416.7, approx(1.009, abs=5e-4)),
    ("incast", 2374.1, 2571.7, approx(5.64, abs=5e-3))])
def test_an_all_to_all_on_leonardo(beside, mean_us, median_us, slowdown):
    files = SAMPLES / "times/leonardo64_alltoall"
    job = only_job(imported("--alone", f"{files}_alone.csv", "--together",
                            f"{files}_beside_{beside}.csv", "--column", "5_Max-Duration_s"))
    assert round(job["alone"]["mean_s"] * 1e6, 1) == 420.8
    assert round(job["together"]["mean_s"] * 1e6, 1) == mean_us
    assert job["together"]["p50_s"] * 1e6 == approx(median_us, rel=1e-3)
    assert job["alone"]["iterations"] == job["together"]["iterations"] == 1000
    assert job["slowdown"] == {"value": slowdown, "ci95": None}
    assert all(f">{curve}<" in cdf_of("times.h5") for curve in ("alone", "together"))


def test_one_run_of_each_gives_a_slowdown_with_no_interval_and_no_bandwidth():
    result = imported("--alone", QUIET, "--together", BUSY, "--column", "time_us")
    job = only_job(result)
    assert result["imported"] and codes_of(result) == {"few-trials"}
    assert job["slowdown"] == {"value": approx(2), "ci95": None}
    assert [job["together"][key] * 1e6 for key in ("mean_s", "p50_s", "p99_s")] == approx(
        [840, 820.5, 1240.25])
    assert job["size"] is job["ranks"] is job["alone"]["algbw_GBps"] is None
    assert job["alone"]["busbw_GBps"] is None
    rows = table("iterations", "times.h5")
    assert list(rows["end_ns"] - rows["start_ns"])[:4] == [410500, 420250, 431000, 418250]
    assert ">together<" in cdf_of("times.h5")
    text = call([CROSSTALK, "report", "times.h5"]).stdout
    assert "Imported from quiet.csv" in text and "2.000" in text
    assert re.search(r"together( +460 µs){4} +82\d µs +839 µs( +1.24 ms){3}\n", text)
    cdf = {point["share"]: point["time_s"] * 1e6 for point in job["together"]["cdf"]}
    assert (cdf[0], cdf[0.75], cdf[1]) == approx((460, 839.25, 1240.25))
    assert "--size" in refusal_of("report", "times.h5", "--nccl-tests")


def test_repeated_runs_weigh_the_same_and_give_an_interval():
    words = []
    for flag, runs in ("--alone", [[9] * 50, [10], [11]]), ("--together", [[18], [20], [22], [24]]):
        for number, times in enumerate(runs):
            words += [flag, written("\n".join(map(str, ["ms", *times])), f"{flag[2:]}{number}.csv")]
    result = imported(*words)
    # Welch's t on the logarithm: variances of 1/300 and 5/1323, and 4.90 degrees of freedom.
    assert only_job(result)["slowdown"] == {
        "value": approx(2.1), "ci95": approx([1.6885, 2.6118], abs=2e-3)}
    assert not result["findings"]
    assert "twice" in refusal_of("import", *words, *words[:2], "-o", "again.h5")


@pytest.mark.parametrize("pattern, kept, factor", [
    ("alltoall", "alltoall", 0.75), ("mpi:allreduce", "mpi:allreduce", 1.5),
    ("ring-allreduce", "ring-allreduce", 1.5), ("broadcast", "broadcast", 1)])
def test_a_described_collective_has_bandwidths(pattern, kept, factor):
    job = only_job(imported("--alone", QUIET, "--column", "time_us", "--pattern", pattern,
                            "--ranks", 4, "--size", "4.2MB"))
    assert (job["pattern"], job["size"], job["ranks"]) == (kept, 4200000, [0, 1, 2, 3])
    assert (job["alone"]["algbw_GBps"], job["alone"]["busbw_GBps"]) == approx((10, 10 * factor))
    assert job["together"] is job["slowdown"] is None


def test_imported_times_are_compared_and_score_a_prediction():
    imported("--alone", QUIET, "--together", BUSY, "--column", "time_us")
    imported("--alone", BUSY, "--together", BUSY, "--column", "time_us", output="later.h5")
    changes = [job["runs"][1]["change"] for job in ask("compare", "times.h5", "later.h5")["jobs"]]
    assert changes == [{"value": approx(1), "ci95": None}, {"value": approx(0), "ci95": None}]
    written("phase,iteration_s\nalone,0.00042\ntogether,0.00063\n")
    scored = ask("validate", "times.h5", "--from", "mine", "t.csv", "--max-error", "10%", status=1)
    [error] = scored["findings"]
    assert error["evidence"]["error"] == approx(-0.25)


@pytest.mark.parametrize("text, words, mean_s", [
    ("i,Time (ms)\n1,2\n2,4\n", ["--column", "time (ms)"], 3e-3),
    ("i\tlatencyUs\n1\t2\n2\t4\n", ["--column", "latencyUs"], 3e-6),
    ("i,t[µs]\n1,2\n2,4\n", ["--column", "t[µs]"], 3e-6),
    ("i,s/it\n1,2\n2,4\n", ["--column", "s/it"], 3),
    ("busbw,t\n1,2\n2,4\n", ["--column", "t", "--unit", "ns"], 3e-9),
    ("# i t_s\n1 2e-3\n2 4e-3\n", ["--column", "t_s"], 3e-3),
    ("time (ms)\n2\n4\n", [], 3e-3),
    ("2\n4\n", ["--unit", "us"], 3e-6)])
def test_the_unit_comes_from_the_heading_or_the_flag(text, words, mean_s):
    assert only_job(imported("--alone", written(text), *words))["alone"]["mean_s"] == approx(mean_s)


@pytest.mark.parametrize("text, column, cause", [
    ("i,time\n1,2\n", "time", "t.csv:1: the column 'time' states no unit of time; pass --unit"),
    ("i,samples/s\n1,2\n", "samples/s", "states no unit"),
    ("i,bw_GB_s\n1,2\n", "bw_GB_s", "states no unit"),
    ("i,time_us\n1,2\n", "time_s", "t.csv:1: unknown column 'time_s'; did you mean 'time_us'?"),
    ("t_s,t_s\n1,2\n", "t_s", "t.csv:1: the column t_s is there twice"),
    ("i,t_s\n", "t_s", "t.csv:1 has no rows"),
    ("i,t_s\n1,2\n2,\n", "t_s", "t.csv:3: the row has no time"),
    ("i,t_s\n1,2\n2,NaN\n", "t_s", "t.csv:3: 'NaN' is not a time"),
    ("i,t_s\n1,0\n", "t_s", "t.csv:2: '0' is not a time"),
    ("i,t_s\n1,1760000000\n", "t_s", "t.csv:2: 1760000000 s is not from 1 ns to a day"),
    ("i;t_s\n1;1,234\n", "t_s", "t.csv:2: '1,234' is ambiguous"),
    ("i;t_s\n1;0,5\n2;1.234\n", "t_s", "t.csv:3: '1.234' is ambiguous"),
    ("i;t_s\n1;987\n2;1.234\n", "t_s", "t.csv:3: '1.234' is ambiguous between semicolons"),
    ("i,t_s\n1,0,5\n", "t_s", "t.csv:2: the row has 3 cells and the header 2"),
    ("step no t_s bw\n1 2 3\n", "t_s", "t.csv:2: the row has 3 cells and the header 4"),
    ("i,t_s,bw\n1,0.25,3\n2,0.2", "t_s", "t.csv:3: the file ends in the middle"),
    ("i,t_s\n1,2\n2,4\nTotal,6\n", "t_s", "t.csv:4: the row 'Total' is a summary"),
    ("size,t_s\n8,2\n16,4\n", "t_s", "t.csv:3: size changes from '8' to '16'"),
    ("rank,t_s\n0,2\n1,4\n", "t_s", "t.csv:3: rank changes")])
def test_a_bad_table_is_refused_with_its_line_and_cause(text, column, cause):
    assert cause in refusal_of("import", "--alone", written(text), "--column", column, "-o", "t.h5")
    assert not Path("t.h5").exists()


@pytest.mark.parametrize("words, cause", [
    (["--alone", QUIET, "--column", "time_us", "--unit", "ms"], "is in us, not ms"),
    (["--alone", QUIET], "--column"),
    (["--together", QUIET, "--column", "time_us"], "--alone"),
    (["--alone", QUIET, BUSY, "--column", "time_us"], "each takes one file"),
    (["--alone", QUIET, "--together", "t.csv", "--column", "time_us"], "has msg_size 8, so"),
    (["--alone", NCCL, "--size", "1MiB"], "gives its own sizes"),
    (["--alone", NCCL, "--together", SEEDS / "log/nccl.json"], "not measured alike"),
    (["--alone", SEEDS / "log/all_reduce.log", "--together", SEEDS / "log/osu.log"], "separately")])
def test_flags_and_files_that_do_not_agree_are_refused(words, cause):
    written("msg_size,time_us\n8,2\n")
    assert cause in refusal_of("import", *words, "-o", "t.h5")


def test_a_gap_in_a_list_of_times_is_reported():
    [gap] = imported("--alone", written('t_s\n2\n""\n4\n'))["findings"]
    assert (gap["code"], gap["subjects"]) == ("log-rows-skipped", ["t.csv:3"])


def test_nccl_tests_json_gives_its_iterations_without_the_skipped_ones():
    outside, inside = (job["alone"] for job in imported(NCCL)["arms"][0]["jobs"])
    assert [outside[key] for key in ("iterations", "mean_s", "p99_s", "busbw_GBps")] == approx(
        [3, 100e-6, 110e-6, 10])
    assert (inside["mean_s"], inside["p50_s"]) == approx((50e-6, 40e-6))
    assert "leave out the first 1 iteration" in call([CROSSTALK, "report", "times.h5"]).stdout


def test_nccl_tests_json_gives_slowdowns_of_the_same_work():
    log = json.loads(NCCL.read_text())
    log["results"][0]["out_of_place_per_iter"]["times_us"] = [1, 300, 300, 300]
    log["results"].append({**log["results"][0], "size": 64})
    log["config"]["devices"][1]["hostname"] = "h7"
    result = imported("--alone", NCCL, "--together", written(json.dumps(log), "busy.json"))
    assert [job["slowdown"] and job["slowdown"]["value"] for arm in result["arms"]
            for job in arm["jobs"]] == [None, None, approx(3), approx(1)]
    assert codes_of(result) == {"log-hosts-differ", "not-compared", "few-trials"}
    del log["results"][0]
    written(json.dumps(log), "busy.json")
    assert "no times for the same work" in refusal_of(
        "import", "--alone", NCCL, "--together", "busy.json", "-o", "other.h5")
