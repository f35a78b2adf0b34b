"""A run rides out what it can, and names what it cannot."""
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, lab
from benchmarks.processes import is_alive, rank_pids
from harness import (call, codes_of, complaints, findings_of, jobs_of, measure, mpirun,
                     run_words, started, table, wait_for)

pytestmark = pytest.mark.usefixtures("namespaces")

FABRIC = "fat-tree:hosts=4,leaves=2,spines=1,rate=50Mbps"
RING = ["ring-allreduce,name=a,size=256KiB"]


@pytest.mark.parametrize("victim, jobs", [
    (0, ["pingpong,size=64KiB,ranks=0,2", "pingpong,size=64KiB,ranks=1,3"]),
    (2, ["mpi:allreduce,size=64KiB"])])
def test_a_stopped_rank_is_named_and_nothing_is_left(victim, jobs):
    with started(lab(FABRIC) + run_words(jobs=jobs, duration="60s", timeout="2s")) as run:
        next(line for line in run.stderr if "running" in line)
        ranks = rank_pids(run.pid)
        os.kill(ranks[victim], signal.SIGSTOP)
        errors = run.communicate(timeout=40)[1]
    assert run.returncode == 3
    assert f"error: rank {victim} on h{victim} (fab0) is stopped" in complaints(errors)[0]
    wait_for(lambda: not any(map(is_alive, ranks.values())), timeout=10)


def test_a_rank_that_wakes_leaves_the_first_diagnosis():
    command = mpirun(2) + run_words(jobs=["mpi:allreduce,size=1M"], duration="60s", timeout="2s")
    with started(command) as run:
        next(line for line in run.stderr if "running" in line)
        victim = rank_pids(run.pid)[1]
        os.kill(victim, signal.SIGSTOP)
        next(line for line in run.stderr if "last steps are in" in line)
        wait_for(lambda: 0 not in rank_pids(run.pid))
        with contextlib.suppress(ProcessLookupError):  # the launcher wakes it too, to end it
            os.kill(victim, signal.SIGCONT)
        run.communicate(timeout=40)
    assert re.match(r"rank 1 on .* is stopped", Path("run.h5.hang.txt").read_text())


@pytest.mark.parametrize("stuck, named", [("ethtool", "the ethtool ioctl for the statistics of"),
                                          ("fsync", "fsync or rename of run.h5.parts/phase-0.h5")])
def test_a_call_that_never_returns_is_named_with_its_rank(stuck, named):
    launcher = mpirun(2, "-x", f"LD_PRELOAD={BUILD}/tests/libstuck_calls.so", "-x",
                      f"STUCK_IN={stuck}")
    done = call(launcher + run_words(jobs=RING, transport="tcp", timeout="2s"), status=3)
    assert re.search(f"rank 0 on .* has been stuck in {named}", complaints(done.stderr)[0])


@pytest.mark.parametrize("link, cause", [("h1-leaf0", "the link h1-leaf0 of rank 1"),
                                         ("leaf0-spine0", "sent has not reached rank 2")])
def test_a_cut_link_is_named(link, cause):
    command = lab(FABRIC, faults=[f"down:{link}@4s"]) + run_words(jobs=RING, duration="60s",
                                                                  timeout="2s")
    assert cause in complaints(call(command, status=3).stderr)[0]
    assert Path("run.h5.hang.txt").read_text().count("last steps: in iteration") == 4


def test_a_flap_costs_one_slow_iteration_and_is_recorded():
    result = measure(lab(FABRIC, faults=["down:h1-leaf0@5s+2s"]), jobs=RING, duration="8s")
    assert findings_of(result, "link-flap")[0]["subjects"] == ["h1-leaf0"]
    assert 1e9 < table("events")["length_ns"][0] < 4e9
    rows = table("iterations")
    assert sum((rows["end_ns"] - rows["start_ns"] > 1e9) & (rows["rank"] == 1)) == 1


def test_set_up_waits_for_a_link_that_comes_back():
    assert measure(lab(FABRIC, faults=["down:leaf0-spine0@0s+3s"]), jobs=RING)["complete"]


def test_a_host_with_one_plane_down_carries_on_and_the_report_gives_the_cost():
    result = measure(lab("dual-plane:hosts=2,nics=1,rate=50Mbps", faults=["down:h1-leaf1"]),
                     jobs=["pipeline,name=a,size=1MiB,flows=2"], paths="disjoint")
    assert set(table("paths")["links"]) == {"h0-leaf0 up\nh1-leaf0 down"}
    assert findings_of(result, "below-expected")[0]["evidence"]["over_expected"] > 1.7
    assert jobs_of(result)["a"]["alone"]["iterations"] >= 5


def test_a_straggler_is_named_and_not_those_who_wait_for_it():
    result = measure(lab("fat-tree:hosts=6,leaves=1,rate=200Mbps", faults=["slow:h2-leaf0=40%"]),
                     jobs=["ring-allreduce,size=3MiB"], trials=3, min_iterations=1)
    assert findings_of(result, "straggler")[0]["subjects"] == ["h2"]


def test_a_soak_alerts_when_bandwidth_stays_down():
    fabric = "fat-tree:hosts=2,leaves=2,spines=2,rate=100Mbps,uplink=50Mbps"
    result = measure(lab(fabric, faults=["down:leaf0-spine1@7s"]), "--soak", "10s",
                     jobs=["pipeline,size=256KiB,flows=2,background=true"], paths="disjoint",
                     duration="480ms")
    assert result["phases"] == 20 and "bandwidth-drop" in codes_of(result)


def test_a_jobs_name_does_not_put_mpi_on_the_fabric():
    on_fabric = ["env", "OMPI_MCA_btl_tcp_if_include=fab0"]
    result = measure(lab(FABRIC) + on_fabric, jobs=["ring-allreduce,name=mpi-train,size=256KiB"])
    assert "mpi-on-fabric" not in codes_of(result)


def test_mpi_on_the_fabric_is_noted():
    result = measure(lab(FABRIC) + ["env", "-u", "CROSSTALK_CONTROL_NIC"], jobs=RING)
    assert "mpi-on-fabric" in codes_of(result)
