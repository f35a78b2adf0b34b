"""`watch` beside programs that know nothing of it. tests/watch has its decisions."""
import json
import os
import shlex
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import BUILD, CROSSTALK, lab
from harness import (SWITCHES, ask, call, codes_of, complaints, findings_of, refusal_of, report,
                     started, table, wait_for)
from machines import cloud_vm

WATCH = [CROSSTALK, "watch", "-o", "run.h5", "--interval", "100ms", "--persist", "1500ms",
         "--prometheus", "live.prom", "--json"]
TENANT = shlex.join([sys.executable, str(Path(__file__).with_name("tenant.py"))])
SQUEUE = """\
JOBID PARTITION   NAME USER ST TIME NODES NODELIST(REASON)
   41       gpu gather  ann  R 5:00     4 h[0-1,4-5]
   42       gpu  train  bob  R 9:00     2 h[2,6]
   43       gpu   next  bob PD 0:00     8 (Resources)
"""


def beside(script, *flags):
    """Each host runs `script`, which may wait for a line of the Prometheus file."""
    return ["bash", "-c", f"""
        await() {{ until grep -qs "$1" live.prom; do sleep 0.1; done; }}
        tenant() {{ {TENANT} "$@"; }}
        ({script}) >/dev/null 2>&1 &
        exec "$@" """, "bash", *WATCH, "--for", "50s", *flags]


def live():
    return Path("live.prom").read_text() if Path("live.prom").exists() else ""


def test_it_names_the_paused_job_the_incast_that_pauses_it_and_a_flap(namespaces):
    Path("jobs.txt").write_text(SQUEUE)
    done = call(lab("fat-tree:hosts=8,leaves=2,spines=1,rate=25Mbps", "--lossless") + beside("""
        case $HOSTNAME in
        h0) tenant h4 &
            await 'subject="42/train",suspect="41/gather"'
            await 'code="link-flap"'
            cp live.prom seen.prom
            kill -TERM $$ ;;
        h1 | h5) tenant h4 ;;
        h2) tenant h6 ;;
        h4 | h6) tenant ;;
        h7) await 'port_flaps_total{host="h7"'
            ip link set "$CROSSTALK_NIC" down
            await 'port_flaps_total{host="h7".* 1$'
            ip link set "$CROSSTALK_NIC" up ;;
        esac""", "--jobs", "jobs.txt", *SWITCHES), status=1)
    result = json.loads(done.stdout)
    assert result == report() and result["complete"] and result["emulated"]
    paused = {found["subjects"][0]: found for found in findings_of(result, "job-paused")}
    assert paused["42/train"]["subjects"] == ["42/train", "41/gather"]
    assert "incast of" in paused["42/train"]["summary"]
    assert "into h4/" in paused["42/train"]["summary"]
    assert paused["41/gather"]["subjects"] == ["41/gather"]
    [flap] = findings_of(result, "link-flap")
    assert flap["subjects"][0].startswith("h7/")
    assert f"[link-flap] {flap['subjects'][0]}" in done.stderr

    jobs = {job["name"]: job for job in result["jobs"]}
    assert 10e6 < jobs["41/gather"]["peak_out_bps"] < 50e6
    assert jobs["unlisted hosts"]["mean_out_bps"] < 1e4, "the watch sends nothing on the fabric"
    assert 'crosstalk_watch_job_out_bits_per_second{job_name="42/train"}' in Path(
        "seen.prom").read_text()
    assert "crosstalk_watch_running 0" in live() and "alert" not in live()
    assert table("counters")["on_switch"].any()
    ask("report", "run.h5", "--html", "run.html")
    assert Path("run.html").read_text().count("<svg") == 2


def test_a_host_that_hangs_is_named_and_the_record_is_still_whole(namespaces):
    call(lab("fat-tree:hosts=3,leaves=1,rate=25Mbps", "--rdma") + beside("""
        case $HOSTNAME in
        h0) await 'code="host-missing",subject="h2"'; kill -TERM $$ ;;
        h2) await 'job_nics_read.* 3$'; kill -STOP $$ ;;
        esac"""), status=3)
    result = report()
    assert result["complete"] and list(table("ranks")["rdma_device"]) == ["mlx5_0"] * 3
    assert ["h2"] in [found["subjects"] for found in findings_of(result, "host-missing")]


def test_it_takes_a_machines_compute_ports_and_says_which_host_lacks_one(namespaces):
    cluster = cloud_vm()
    cluster.hosts[2] = replace(cluster.hosts[2], ports=cluster.hosts[2].ports[:2])
    result = json.loads(call(cluster.launcher() + [*WATCH, "--for", "300ms"], status=1).stdout)
    assert [found["subjects"] for found in findings_of(result, "nic-missing")] == [["h2"]]
    assert [list(table("ranks")["host"]).count(host) for host in ("h1", "h2")] == [2, 1]


@pytest.mark.quick
def test_on_one_host_it_follows_the_table_and_says_what_it_cannot_see():
    Path("jobs.txt").write_text("")
    with started([*WATCH, "--nic", "lo", "--jobs", "jobs.txt", "--for", "60s"]) as process:
        wait_for(lambda: "unlisted hosts" in live())
        Path("jobs.txt").write_text(f"7 {os.uname().nodename}\n")
        wait_for(lambda: 'job_name="7"' in live())
        Path("jobs.txt").write_text("squeue: error: no controller\n")
        assert any("jobs.txt:1" in line for line in process.stderr)
        assert "incomplete-run" in codes_of(report())
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode in (0, 1) and result["complete"]
    assert "could not see pauses on 1 NIC" in str(findings_of(result, "untested"))
    rates = table("job_rates")
    assert rates["job"][-1] == "7"
    assert sum(rates["length_ns"]) * 1e-9 == approx(result["seconds"])
    assert "only `crosstalk report`" in refusal_of("export", "run.h5", "--to", "goal", "-o", "sim")


def test_it_outlasts_the_deadline_for_starting():
    with started(["env", f"LD_PRELOAD={BUILD}/tests/libjumping_clock.so", *WATCH, "--nic", "lo",
                  "--for", "905s"]) as process:
        wait_for(lambda: "unlisted hosts" in live() or "port_flaps" in live())
        Path("jump").touch()
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode in (0, 1) and result["complete"] and result["seconds"] > 900


@pytest.mark.quick
@pytest.mark.parametrize("flags, cause", [
    (["--interval", "1s"], "--persist: it must be at least 6"),
    (["--jobs", "absent.txt"], "cannot read absent.txt"),
    (["--nic", "absent0"], "absent0"),
    (["--prometheus", "run.h5"], "must end in .prom"),
    (["--prometheus", "absent/live.prom"], "cannot write absent/live.prom")])
def test_bad_input_is_refused_and_leaves_no_record(flags, cause):
    [message] = complaints(call([*WATCH, "--nic", "lo", "--for", "1s", *flags], status=2).stderr)
    assert cause in message and not list(Path().glob("run.h5*"))
