"""Runs on one host, through the real mpirun."""
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from benchmarks.launch import BUILD
from benchmarks.processes import rank_pids
from harness import (SCHEDULED, assert_every_arm_measured, call, codes_of, complaints, jobs_of,
                     measure, mpirun, report, run_words, started, table, wait_for)


@pytest.mark.parametrize("ranks", [2, 5])
@pytest.mark.parametrize("carriage", ["transport=tcp", "transport=tcp,flows=3", "transport=mpi",
                                      "transport=shm", "transport=ucx"])
def test_every_pattern_runs_with_a_checked_payload(carriage, ranks):
    result = measure(mpirun(ranks), "--compare", "pattern=" + ",".join(SCHEDULED),
                     "--compare", "size=2,1500007", jobs=[f"name=j,{carriage}"], duration="10ms")
    assert_every_arm_measured(result, 2 * len(SCHEDULED))


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_librarys_collectives_run_with_even_and_uneven_shards(ranks):
    patterns = "mpi:allreduce,mpi:reduce-scatter,mpi:allgather,mpi:alltoall"
    result = measure(mpirun(ranks), "--compare", f"pattern={patterns}",
                     "--compare", "size=4,96KiB,100004", jobs=["name=j"], duration="10ms")
    assert_every_arm_measured(result, 12)
    assert result["transport"] == "mpi" and "native-paths" in codes_of(result)
    assert len(table("flows")["source"]) == 0


def test_a_matrix_sends_its_rows_and_is_kept_in_the_record():
    text = "source,destination,bytes\n0,1,64KiB\n1,0,7\n3,2,1000\n"
    Path("m.csv").write_text(text)
    measure(mpirun(6), jobs=["matrix,matrix=m.csv,ranks=5-1"])
    flows = table("flows")
    rows = zip(flows["source"], flows["destination"], flows["bytes"])
    assert {row for row in rows if row[2]} == {(5, 4, 65536), (4, 5, 7), (2, 3, 1000)}
    assert list(table("inputs")["contents"]) == [text]


@pytest.mark.parametrize("transport", ["tcp", "mpi", "shm"])
def test_one_message_above_4_gib_arrives_intact(transport):
    available = int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1])
    if available < 10 << 20:
        pytest.skip("needs 10 GiB of memory")
    size = (4 << 30) + 5
    result = measure(mpirun(2), jobs=[f"pipeline,size={size}"], transport=transport,
                     min_iterations=1, timeout="100s")
    assert jobs_of(result)["pipeline"]["alone"]["iterations"] >= 1
    assert table("flows")["bytes"].max() == size


@pytest.mark.parametrize("call_name, job", [
    ("recv", "ring-allreduce,transport=tcp"), ("recv", "incast,transport=tcp"),
    ("MPI_Isend", "all-to-all,transport=mpi"), ("MPI_Allreduce", "mpi:allreduce")])
def test_a_flipped_payload_byte_fails_the_run(call_name, job):
    launcher = mpirun(3, "-x", f"LD_PRELOAD={BUILD}/tests/libfaults.so", "-x", "FLIP_IN")
    failed = call(launcher + run_words(jobs=[job + ",size=1MiB"]), status=3,
                  env={**os.environ, "FLIP_IN": call_name})
    [message] = complaints(failed.stderr)
    assert re.search(r"payload is corrupt: byte \d+ of .* is wrong at rank \d", message)
    assert not report()["complete"]


def test_a_trial_has_the_same_ports_in_every_phase_and_the_next_has_others():
    measure(mpirun(4), jobs=["pingpong,size=1k", "pingpong,size=1k"], transport="tcp", trials=3,
            duration="10ms")
    flows, phases = table("flows"), table("phases")
    ports = {}
    for phase, source, port in zip(flows["phase"], flows["source"], flows["source_port"]):
        ports.setdefault((phases["trial"][phase], source), []).append(port)
    assert len(ports) == 12
    assert all(alone == together for alone, together in ports.values())
    assert len({pair[0] for pair in ports.values()}) == 12
    offsets = table("windows")["start_offset_ns"]
    assert len(set(offsets[offsets > 0])) == 6


def test_jitter_is_seeded_and_the_same_in_every_phase_of_a_trial():
    measure(mpirun(4), jobs=["pingpong,size=8,compute=30ms,jitter=100%", "incast,size=8"],
            min_iterations=12)
    rows = table("iterations")
    own = (rows["rank"] == 0) & (rows["iteration"] < 12)
    one, other = rows["compute_ns"][own].reshape(2, 12)
    assert np.ptp(one) > 20e6
    assert np.median(abs(one - other)) < 5e6


def test_a_full_sample_log_is_reported():
    # The log must outlast the milliseconds between the ranks' hearing that the window is open.
    result = measure(mpirun(2), jobs=["pingpong,size=8"], transport="mpi", max_samples=65536,
                     duration="2s")
    assert "sample-limit" in codes_of(result)
    assert 32768 < jobs_of(result)["pingpong"]["alone"]["iterations"] <= 65536
    assert table("windows")["unrecorded"][0] > 0


def test_progress_is_plain_lines_with_phase_time_left_and_live_bandwidth():
    done = call(mpirun(4) + run_words(jobs=["incast,size=1M,name=a,background=true",
                                            "pipeline,size=1M,name=b,background=true"],
                                      duration="2s"))
    assert re.search(r"^\[1/1\] running \d:\d\d left \| trial 1, together: "
                     r"a [\d.]+ .B/s, b [\d.]+ .B/s$", done.stderr, re.MULTILINE)
    assert len(done.stderr.splitlines()) < 15 and "\x1b" not in done.stderr
    assert "left" not in done.stdout


def test_a_stopped_rank_ends_the_run_and_is_named():
    command = mpirun(2) + run_words(jobs=["pingpong,size=8,compute=1ms"], transport="tcp",
                                    duration="60s", timeout="1s")
    with started(command) as run:
        next(line for line in run.stderr if "running" in line)
        wait_for(lambda: 1 in rank_pids(run.pid))
        os.kill(rank_pids(run.pid)[1], signal.SIGSTOP)
        errors = run.communicate(timeout=30)[1]
    assert run.returncode == 3
    assert "rank 1" in complaints(errors)[0]


def test_clocks_that_differ_by_hours_are_mapped_to_one(namespaces):
    shifted = ["sh", "-c", 'exec unshare --time --monotonic "$((OMPI_COMM_WORLD_RANK * 9000))" '
               '--fork "$@"', "sh"]
    measure(["unshare", "-Ur"] + mpirun(5) + shifted, jobs=["all-to-all,size=1k,compute=20ms"],
            transport="tcp")
    rows, phases = table("iterations"), table("phases")
    ends = rows["end_ns"].reshape(5, -1)
    assert 0 < phases["clock_error_ns"][0] < 50e6
    assert np.ptp(ends, axis=0).max() < 500e6
    # No rank can end an all-to-all before every rank has finished computing for it.
    computed = (rows["start_ns"] + rows["compute_ns"]).reshape(5, -1)
    assert (ends.min(axis=0) + 2 * phases["clock_error_ns"][0] > computed.max(axis=0)).all()


@pytest.mark.parametrize("transport", ["shm", "tcp", "mpi", "ucx"])
def test_a_rank_allocates_nothing_in_a_window(transport):
    preload = ["env", f"LD_PRELOAD={BUILD}/tests/liballocation_gaps.so"]
    errors = call(mpirun(2) + preload + run_words(
        jobs=["ring-allreduce,size=64k,reduce=true"], transport=transport, duration="1s")).stderr
    gaps = [float(gap) for gap in re.findall(r"longest gap ([\d.]+)", errors)]
    assert len(gaps) == 2 and min(gaps) >= 1


def test_rows_of_many_batches_reach_the_record_in_rank_order():
    measure(mpirun(6), jobs=["pingpong,size=8,ranks=3-4"], duration="1ms", min_iterations=200_000,
            wait="sleep")
    rows = table("iterations")
    count = len(rows["rank"]) // 2
    assert count >= 200_000 and (rows["rank"] == [3] * count + [4] * count).all()
    assert (rows["start_ns"][1:count] == rows["end_ns"][:count - 1]).all()
