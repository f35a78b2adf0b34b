"""NCCL Inspector's logs. All are written ones; none is from a GPU."""
from pathlib import Path

import pytest
from pytest import approx

from harness import SAMPLES, ask, findings_of, needs_samples, refusal_of, report
from inspector_logs import WrittenJob

pytestmark = pytest.mark.quick


def imported(job, **faults):
    vars(job).update(faults)
    return ask("import", job.write(), "-o", "run.h5")


def warnings_of(result):
    return [(finding["code"], *finding["subjects"]) for finding in result["findings"]
            if finding["severity"] != "info"]


def test_a_healthy_job_has_no_finding_and_its_figures_leave_out_the_wait():
    result = imported(WrittenJob())
    assert result["findings"] == [] and result == report()
    [calls] = next(each for each in result["communicators"] if each["id"] == "0xc0")["calls"]
    assert (calls["size"], calls["count"]) == (16 << 24, 8)
    assert calls["bus_bandwidth"] == approx((15 << 24) / 6e-3, rel=0.08)
    assert 5.7e-3 <= calls["cdf"][0]["time_s"] <= calls["cdf"][-1]["time_s"] <= 6.48e-3
    assert [time for time, _ in calls["bandwidth_over_time"]] == approx(range(8))
    ask("report", "run.h5", "--html", "run.html")
    assert Path("run.html").read_text().count("<svg") == 6
    assert "only `crosstalk report`" in refusal_of("compare", "run.h5", "run.h5")


ALL_NICS_OF_77 = dict.fromkeys(range(77 * 8, 78 * 8), 1.6)


@pytest.mark.parametrize("faults", [
    {"slow_nics": ALL_NICS_OF_77}, {"slow_nics": {77 * 8 + 3: 1.5}}, {"slow_nvlinks": {77: 1.5}},
    {"slow_nics": ALL_NICS_OF_77, "slow_nvlinks": {77: 1.6}, "logs_sends": False}])
def test_of_1024_ranks_the_slow_host_and_no_other_is_named(faults):
    assert warnings_of(imported(WrittenJob(), **faults)) == [("slow-host", "gpu077")]


def test_two_slow_hosts_are_both_named_also_when_they_slow_down_late():
    result = imported(WrittenJob(16, 4, 32), slow_nics={8: 2, 117: 2}, slow_from_step=24)
    assert sorted(warnings_of(result)) == [("slow-host", "gpu001"), ("slow-host", "gpu014")]


def test_no_host_is_named_where_the_logs_cannot_tell():
    result = imported(WrittenJob(16, 4), slow_nics={8: 2}, logs_sends=False)
    assert warnings_of(result) == [("slow-communicator", "0xc8")]
    assert "cannot tell between gpu001, gpu005" in result["answer"][0]


def test_a_host_that_comes_late_is_a_straggler():
    assert warnings_of(imported(WrittenJob(16, 4, 24), late_hosts={6})) == [("straggler", "gpu006")]


@pytest.mark.parametrize("ranks", [[43], range(40, 48)])
def test_the_ranks_that_stopped_first_are_the_root_of_a_hang(ranks):
    job = WrittenJob(16, 4)
    job.last_step.update(dict.fromkeys(ranks, 7))
    result = imported(job)
    assert warnings_of(result) == [("ranks-behind", "gpu005")]
    assert result["findings"][0]["evidence"] == {"ranks": len(ranks), "pid": 1000 + ranks[0]}


@pytest.mark.parametrize("stops_early", [True, False])
def test_a_host_whose_own_communicator_stopped_early_is_a_root_and_one_with_fewer_calls_is_not(
        stops_early):
    job = WrittenJob(8)
    for step in range(8):
        for host in range(8):
            if host != 5 or step < 6:
                job.collective(f"0x{host}", range(8 * host, 8 * host + 8), step, "AllReduce", 99, 9)
    for rank in [] if stops_early else range(40, 48):
        job.lines[rank][-1] = job.lines[rank][-1].replace("005000", "007000")
    assert warnings_of(imported(job, steps=0)) == [("ranks-behind", "gpu005")] * stops_early


def test_a_lone_communicator_between_hosts_gets_no_all_clear():
    job = WrittenJob(4)
    for step in range(8):
        for name, ranks in ("0x1", range(32)), ("0x2", range(8)), ("0x3", range(8, 16)):
            job.collective(name, ranks, step, "AllReduce", 99, 400)
    assert "the fabric was not judged" in imported(job, steps=0)["answer"][0]


def test_the_ragged_ends_of_a_killed_jobs_logs_name_no_root():
    job = WrittenJob(16, 4)
    job.last_step.update(dict.fromkeys(range(0, 128, 3), 7))
    result = imported(job)
    assert warnings_of(result) == [] and findings_of(result, "log-cut-short")


def test_missing_logs_and_cut_lines_are_said_and_two_runs_are_refused():
    logs = sorted(Path(WrittenJob(4, 2).write()).iterdir())
    logs[0].unlink()
    logs[1].write_text(logs[1].read_text()[:-40])
    result = ask("import", "logs", "-o", "run.h5")
    assert "rank 0 of 0xa0" in findings_of(result, "log-ranks-missing")[0]["summary"]
    assert f"{logs[1]}:24" in findings_of(result, "log-rows-skipped")[0]["summary"]
    logs[0].write_text(logs[2].read_text().replace('"pid": 1002', '"pid": 7'))
    assert "one run of a job at a time" in refusal_of("import", "logs", "-o", "two.h5")
    assert "without --alone" in refusal_of("import", "--alone", logs[2], "-o", "two.h5")
    assert not Path("two.h5").exists()


@needs_samples
@pytest.mark.parametrize("name, fastest_s, unused", [("inspector", 412e-6, 2),
                                                     ("inspector_v5", 390e-6, 0)])
def test_the_public_written_samples(name, fastest_s, unused):
    result = ask("import", SAMPLES / f"times/{name}_sample.jsonl", "-o", "run.h5")
    assert result["communicators"][0]["calls"][0]["median_s"] == approx(fastest_s)
    assert len(findings_of(result, "log-rows-skipped")) == unused
    assert findings_of(result, "log-ranks-missing") and findings_of(result, "not-compared")
