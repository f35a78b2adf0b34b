"""The file: what it holds, and what survives."""
import contextlib
import csv
import json
import os
import random
import shlex
import shutil
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import recompute
from benchmarks.launch import CROSSTALK, ROOT
from benchmarks.processes import rank_pids
from harness import (about, call, codes_of, complaints, jobs_of, mpirun, report, run_words,
                     started, table, wait_for)

FIXTURES = ROOT / "tests/fixtures"
JOBS = ["ring-allreduce,name=a,size=300k,compute=2ms,jitter=50%,ranks=0-2",
        "all-to-all,name=b,size=100k,ranks=4,3"]


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("record") / "run.h5"
    call(mpirun(6) + run_words("--compare", "transport=tcp,mpi", jobs=JOBS, output=path, trials=4,
                               counter_interval="20ms"),
         env={**os.environ, "SECRET_TOKEN": "hunter2", "UCX_TLS": "self"})
    return path


def test_h5py_alone_recomputes_the_report(record):
    jobs = [job for arm in report(record)["arms"] for job in arm["jobs"]]
    own = [{kind: recompute.figures(record, row, kind) for kind in ("alone", "together")}
           for row in range(4)]
    for row, job in enumerate(jobs):
        for kind, figures in own[row].items():
            for key, value in figures.items():
                assert job[kind][key] == pytest.approx(value, rel=1e-9), (row, kind, key)
        assert [job["slowdown"]["value"], *job["slowdown"]["ci95"]] == pytest.approx(
            recompute.ratio(own[row]["together"], own[row]["alone"]), abs=1e-6)
    for row in (2, 3):
        assert [jobs[row]["gain"]["value"], *jobs[row]["gain"]["ci95"]] == pytest.approx(
            recompute.ratio(own[row - 2]["together"], own[row]["together"]) - 1, abs=1e-6)
    assert jobs[0]["gain"] is None


def test_counted_iterations_are_those_that_start_in_the_window(record):
    rows, phases, windows = (table(name, record) for name in ("iterations", "phases", "windows"))
    assert len(windows["job"]) == 4 * 2 * 4
    for phase, job in zip(windows["phase"], windows["job"]):
        own = (rows["phase"] == phase) & (rows["job"] == job)
        number, start, end, counted = (rows[column][own].reshape(2 if job % 2 else 3, -1)
                                       for column in ("iteration", "start_ns", "end_ns", "counted"))
        assert (number == np.arange(number.shape[1])).all()
        assert (start[:, 1:] == end[:, :-1]).all()
        latest = start.max(axis=0)
        inside = (latest >= phases["open_ns"][phase]) & (latest < phases["close_ns"][phase])
        assert (counted == inside).all() and inside.sum() >= 5 and not inside[0]
        # Every job was still running when the last counted iteration of any job ended.
        last_counted = rows["end_ns"][(rows["phase"] == phase) & (rows["counted"] == 1)].max()
        assert end.max() > last_counted - 50e6
    assert 5 not in rows["rank"]


def test_a_job_with_too_many_rows_keeps_its_iterations_and_each_ranks_totals():
    call(mpirun(5) + run_words(jobs=JOBS, max_rows=2))
    result, rows, totals = report(), table("iterations"), table("rank_totals")
    assert set(rows["rank"]) == {-1} and "ranks-summarised" in codes_of(result)
    for row, job in enumerate(result["arms"][0]["jobs"]):
        for key, value in recompute.figures("run.h5", row, "together").items():
            assert job["together"][key] == pytest.approx(value, rel=1e-9), key
    for phase, job, length, compute in zip(*(totals[column] for column in (
            "phase", "job", "length_ns", "compute_ns"))):
        own = (rows["phase"] == phase) & (rows["job"] == job) & (rows["counted"] == 1)
        lengths = (rows["end_ns"] - rows["start_ns"])[own]
        assert length == pytest.approx(lengths.sum(), abs=2 * lengths.max() + 50e6)
        assert job == 1 or compute >= 1e6 * own.sum()
    assert sorted(totals["rank"]) == sorted(2 * [0, 1, 2, 3, 4])
    flows = table("flows")
    assert set(flows["destination"][flows["job"] == 0]) == {-1}
    assert set(flows["bytes"][flows["job"] == 0]) == {300 * 1024 * 4 // 3}


def test_every_interval_of_a_wide_slowdown_is_positive():
    for arm in report(ROOT / "results/congestion.h5")["arms"]:
        assert arm["jobs"][0]["slowdown"]["ci95"][0] > 0


def test_counters_share_the_iterations_time_axis(record):
    rows, samples, counters = (table(name, record)
                               for name in ("iterations", "counter_samples", "counters"))
    for phase in np.unique(rows["phase"]):
        times = samples["time_ns"][samples["phase"] == phase]
        assert times.min() < rows["start_ns"][rows["phase"] == phase].min()
        assert times.max() > rows["end_ns"][rows["phase"] == phase].max()
        assert len(np.unique(times)) > 2
    assert {"bytes_in", "bytes_out", "drops_in", "drops_out", "tcp_retransmits",
            "ecn_marks_in"} <= set(counters["meaning"][np.unique(samples["counter"])])
    alone = jobs_of(report(record))["a"]["alone"]
    assert alone["counters"]["bytes_out"] > alone["iterations"] * 4 * 300 * 1024
    assert alone["counters"]["pause_frames_in"] is None
    assert alone["counters_absent"]["pause_frames_in"]


def test_columns_are_plain_compressed_and_have_units(record):
    with h5py.File(record) as file:
        assert file.attrs["format_version"] == 1
        for group in file.values():
            assert len({column.shape for column in group.values()}) == 1
            for column in group.values():
                assert column.ndim == 1 and column.compression == "gzip"
                assert isinstance(column.attrs["units"], str)
    assert "DATA {" in call(["h5dump", "-d", "/phases/kind", str(record)]).stdout


def test_only_allowed_variables_are_kept(record):
    assert about(record)["env.UCX_TLS"] == "self"
    assert b"UCX_TLS" in record.read_bytes(), "compressed text would hide a secret from this search"
    assert b"hunter2" not in record.read_bytes()


def test_csv_and_text_agree_with_json(record):
    job = jobs_of(report(record), arm=1)["b"]
    rows = list(csv.DictReader(call([CROSSTALK, "report", record, "--csv"]).stdout.splitlines()))
    assert len(rows) == 8
    assert [rows[7][key] for key in ("arm", "job", "phase")] == ["transport=mpi", "b", "together"]
    assert float(rows[7]["p99_s"]) == pytest.approx(job["together"]["p99_s"])
    assert float(rows[7]["gain_high"]) == pytest.approx(job["gain"]["ci95"][1])
    assert f"{job['slowdown']['value']:.3f} (" in call([CROSSTALK, "report", record]).stdout


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_truncated_record_is_refused(record, share):
    Path("cut.h5").write_bytes(record.read_bytes()[:int(record.stat().st_size * share)])
    refused = call([CROSSTALK, "report", "cut.h5"], status=2)
    assert refused.stderr.splitlines() == complaints(refused.stderr)
    assert "cut.h5 is damaged" in refused.stderr and refused.stdout == ""


def point_elsewhere(file):
    del file["phases/arm"]
    file["phases/arm"] = h5py.ExternalLink("other.h5", "/phases/arm")


@pytest.mark.parametrize("damage, expected", [
    (lambda file: file.attrs.modify("format_version", 99), "use a newer Crosstalk"),
    (lambda file: file.pop("iterations"), "no table /iterations"),
    (lambda file: file["iterations/end_ns"].resize((10,)), "not as long"),
    (lambda file: file["jobs/arm"].write_direct(np.full(4, 7)), "no arm"),
    (point_elsewhere, "a link to somewhere else"),
])
def test_an_altered_record_is_refused(record, damage, expected):
    shutil.copy(record, "run.h5")
    with h5py.File("run.h5", "r+") as file:
        damage(file)
    assert expected in call([CROSSTALK, "report", "run.h5"], status=2).stderr


@pytest.mark.parametrize("attempt", range(12))
def test_a_killed_rank_loses_no_finished_phase(attempt):
    # Windows this short put many kills in the middle of writing or merging.
    draw = random.Random(attempt)
    command = mpirun(5) + run_words(jobs=JOBS, trials=4, duration="1ms", warmup=0, min_iterations=1)
    with started(command) as run:
        wait_for(lambda: Path("run.h5").exists())
        victim = rank_pids(run.pid)[0 if attempt % 2 else draw.randrange(1, 5)]
        saved = (line for line in run.stderr if " saved " in line)
        for _ in range(attempt):
            next(saved)
        time.sleep(draw.uniform(0, 0.02))
        with contextlib.suppress(ProcessLookupError):  # the last attempts may find it finished
            os.kill(victim, signal.SIGKILL)
        announced = attempt + len(list(saved))
        run.wait(timeout=30)
    result = report()
    assert announced <= result["phases"] <= announced + 1
    assert result["complete"] == ("incomplete-run" not in codes_of(result))
    assert result["phases"] == 12 or not result["complete"]
    finished = sum(job[kind]["trials"] for job in jobs_of(result).values()
                   for kind in ("alone", "together") if job[kind])
    assert finished >= result["phases"]


def test_an_interrupted_run_is_resumed_only_as_it_was_begun():
    def command(*words, size="1k"):
        return mpirun(2) + run_words(*words, jobs=[f"pingpong,size={size},compute=1ms"], trials=12)

    with started(command()) as run:
        wait_for(Path("run.h5.parts/phase-2.h5").exists)
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=30)
    before = jobs_of(report())["pingpong"]["alone"]["trial_means_s"]
    assert 3 <= len(before) < 12
    assert "different jobs" in complaints(call(command("--resume", size="2k"), status=2).stderr)[0]
    call(command("--resume"))
    after = jobs_of(report())["pingpong"]["alone"]["trial_means_s"]
    assert len(after) == 12 and after[:len(before)] == before
    assert list(table("phases")["open_ns"]) == sorted(table("phases")["open_ns"])
    assert "finished" in complaints(call(command("--resume"), status=2).stderr)[0]


def test_a_full_disk_leaves_the_finished_phases_readable(namespaces):
    Path("small").mkdir()
    run = shlex.join(mpirun(2) + run_words(jobs=["pingpong,size=8,compute=1ms"], trials=50,
                                           output="small/run.h5"))
    done = call(["unshare", "-Urm", "sh", "-c", f"mount -t tmpfs -o size=2m none small; {run}; "
                 "status=$?; cp -r small/* .; exit $status"], status=3)
    assert "No space left" in complaints(done.stderr)[0]
    assert report()["phases"] == done.stderr.count(" saved ") > 0


def assert_holds(found, kept):
    """Later releases may add keys, but not lose or change any."""
    if isinstance(kept, dict):
        for key in kept:
            assert_holds(found[key], kept[key])
    elif isinstance(kept, list):
        assert len(found) == len(kept)
        for pair in zip(found, kept):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(kept)


@pytest.mark.parametrize("name", ["format-1", "format-1-killed", "format-1-paths",
                                  "format-1-accept", "format-1-imported"])
def test_records_of_every_format_still_open(name):
    kept = json.loads((FIXTURES / f"{name}.json").read_text())
    found = report(FIXTURES / f"{name}.h5")
    # The release's intervals had the same relative error, but on a linear scale.
    for job in (job for arm in kept.get("arms", []) for job in arm["jobs"]):
        for estimate, offset in ((job.get("slowdown"), 0), (job.get("gain"), 1)):
            if estimate and estimate["ci95"]:
                ratio = estimate["value"] + offset
                estimate["ci95"] = [ratio * np.exp((end + offset) / ratio - 1) - offset
                                    for end in estimate["ci95"]]
    # Later releases may also find more, and list it in another order.
    for finding in kept.pop("findings", []):
        same = [each for each in found["findings"]
                if (each["code"], each["subjects"]) == (finding["code"], finding["subjects"])]
        assert same, finding
        assert_holds(same[0], finding)
    assert_holds(found, kept)
