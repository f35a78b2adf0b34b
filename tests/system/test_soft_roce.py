"""The verbs and ucx transports on the Soft-RoCE devices of one host."""
import json
import re
import shlex
from pathlib import Path

import pytest

from guest import DEVICES, at_switch, booted_guest, on_devices
from benchmarks.launch import BUILD, CROSSTALK, lab
from harness import (SCHEDULED, about, assert_every_arm_measured, codes_of, complaints, jobs_of,
                     mpirun, report, run_words, table)
from misuse import MISUSE, SOFT_ROCE, answers_of

STREAM = "pipeline,name=a,size=256KiB"
UNTIL_ACTIVE = "until grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state; do sleep .1; done\n"


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    yield from booted_guest(tmp_path_factory, RXE_DEVICES=str(len(DEVICES)))


@pytest.fixture
def guest(booted):
    yield booted
    booted.call(at_switch("tc qdisc del dev port1 root || true") +
                at_switch("ip link set port1 up") + "ip link set roce1 mtu 4200\n"
                "tc qdisc del dev roce1 clsact || true\n" + UNTIL_ACTIVE)


def launch(*words, ranks=2, **settings):
    settings = {"min_iterations": 2, "timeout": "60s", **settings}
    return on_devices(run_words(*words, **settings), ranks)


def measure(guest, *words, **settings):
    guest.call(launch(*words, **settings))
    return report()


def counters_of(result):
    return jobs_of(result)["a"]["alone"]["counters"]


@pytest.mark.parametrize("carriage", ["transport=verbs,flows=3,qps=2", "transport=ucx"])
def test_every_pattern_runs_with_a_checked_payload(guest, carriage):
    result = measure(guest, "--compare", "pattern=" + ",".join(SCHEDULED + ["rail-allreduce"]),
                     "--compare", "size=2,150007", jobs=[f"name=j,{carriage}"], ranks=4,
                     duration="10ms")
    assert_every_arm_measured(result, 2 * (len(SCHEDULED) + 1), iterations=2)
    assert not any(code.startswith("payload-") for code in codes_of(result))
    for arm in result["arms"]:
        job = arm["jobs"][0]
        least_packets = job["alone"]["iterations"] * job["traffic"]["nic_bytes"] / 4096
        assert job["alone"]["counters"]["rdma_packets_out"] >= least_packets > 0


@pytest.mark.parametrize("transport", ["verbs", "ucx"])
def test_a_matrix_runs_with_a_checked_payload(guest, transport):
    Path("m.csv").write_text("0,1,64KiB\n1,0,7\n3,2,5000\n")
    assert_every_arm_measured(measure(guest, jobs=["matrix,matrix=m.csv"], transport=transport,
                                      ranks=4), 1, iterations=2)


def capture(guest, words):
    """The source, port and TOS byte of the full-size RoCE packets that the first NIC sends."""
    guest.call(at_switch("tcpdump -Z root -Uw /run/packets -s 64 -i port0 -Q in "
                         "udp dst port 4791 and greater 1000 2>/run/listening &") +
               "until grep -qs listening /run/listening; do sleep .1; done\n" +
               shlex.join(words) + " || failed=1\n"
               "sleep 1; kill $!; wait; rm /run/listening; test -z \"$failed\"")
    text = guest.call("tcpdump -Z root -nvr /run/packets").stdout
    return {(address, int(port), int(tos, 16)) for tos, address, port in
            re.findall(r"tos 0x(\w+),.*\n\s*([\d.]+)\.(\d+) >", text)}


def test_the_wire_has_the_source_ports_and_dscp_that_the_record_states(guest):
    seen = capture(guest, launch(jobs=[STREAM], transport="verbs", flows=2, trials=2,
                                 traffic_class=106))
    flows = table("flows")
    stated = {int(port) for port in flows["source_port"][flows["source"] == 0]}
    assert len(stated) == 4 and list(table("jobs")["traffic_class"]) == [106]
    assert seen == {(table("ranks")["address"][0], port, 106) for port in stated}


def test_ucx_sends_in_the_jobs_traffic_class(guest):
    seen = capture(guest, launch(jobs=[STREAM], transport="ucx", traffic_class=162))
    assert {tos for _, _, tos in seen} == {162}
    assert "rc_verbs" in about()["ucx_chose"]


def test_loss_raises_the_retransmit_counters(guest):
    settings = {"jobs": [STREAM], "transport": "verbs", "min_iterations": 10, "timeout": "10s"}
    clean = counters_of(measure(guest, **settings))
    guest.call(at_switch("tc qdisc add dev port1 root netem loss 2%"))
    lossy = counters_of(measure(guest, "--force", **settings))
    for meaning in ("out_of_sequence", "sequence_naks_in", "rdma_retransmits"):
        assert lossy[meaning] >= clean[meaning] + 3, meaning


def test_a_red_queue_raises_the_ecn_count_of_a_tcp_job(guest):
    def marks_with(queue):
        Path("shape").write_text(
            "echo 1 >/proc/sys/net/ipv4/tcp_ecn\n"
            "tc qdisc replace dev fab0 root handle 1: tbf rate 10mbit burst 32k limit 2m\n"
            f'tc qdisc add dev fab0 parent 1:1 {queue}\nexec "$@"')
        guest.call(lab("fat-tree:hosts=2,leaves=1,rate=100Mbps") + ["sh", "-e", "shape"] +
                   run_words("--force", jobs=[STREAM], transport="tcp"))
        return counters_of(report())["ecn_marks_in"]

    assert marks_with("bfifo limit 2m") == 0
    assert marks_with("red limit 2m min 3000 max 9000 avpkt 1000 burst 6 probability 0.5 "
                      "bandwidth 10mbit ecn") > 5


def while_running(words, action):
    return (f"{shlex.join(words)} 2>/run/log &\n"
            f"until grep -qs running /run/log; do kill -0 $!; sleep .1; done\n{action}"
            "trap 'cat /run/log >&2; rm /run/log' EXIT; wait $!")


def test_a_cut_link_ends_the_run_and_is_named(guest):
    words = launch(jobs=[STREAM], transport="verbs", duration="100s", timeout="8s")
    failed = guest.call(while_running(words, at_switch("ip link set port1 down")), status=3)
    assert "the link of rank 1 on localhost (rxe1:1) is down" in complaints(failed.stderr)[0]


def test_a_flap_is_ridden_out_and_recorded(guest):
    words = launch(jobs=["ring-allreduce,name=a,size=256KiB"], transport="verbs", duration="10s")
    # A dead cable loses packets. A veth refuses them for a moment, and Soft-RoCE then fails the QP.
    guest.call("tc qdisc add dev roce1 clsact")  # before the run, since this also stops the queue
    guest.call(while_running(words, "tc filter add dev roce1 egress matchall action trap\n" +
                             at_switch("ip link set port1 down") + "sleep 2\n" +
                             at_switch("ip link set port1 up") + UNTIL_ACTIVE +
                             "tc filter del dev roce1 egress\n"))
    assert report()["complete"] and list(table("events")["code"]) == ["link-flap"]


def test_accept_loads_every_port(guest):
    # The guest's speed is its CPU's, so no limit is put on it.
    words = [CROSSTALK, "accept", "-o", "run.h5", "--json", "--set=min_line_rate=0%",
             "--set=min_bandwidth=0%", "--set=link_rate=100Mbps", "--set=timeout=90s"]
    verdict = json.loads(guest.call(on_devices(words)).stdout)
    assert verdict["passed"] and verdict["links_covered"] == 4
    assert max(table("pairs")["rate_bps"]) > 0


def test_sprayed_chunks_arrive_whole(guest):
    assert_every_arm_measured(measure(guest, jobs=["all-to-all,size=900007"], transport="verbs",
                                      paths="spray", trace="false", ranks=2), 1, iterations=2)


def test_the_kernels_nic_refuses_misuse_as_the_emulated_one_must(guest):
    answers = answers_of(guest.call([str(BUILD / "tests/verbs_misuse"), "1"]).stdout)
    assert answers.keys() == MISUSE.keys()
    for case, answer in answers.items():
        assert answer in (MISUSE[case], SOFT_ROCE.get(case)), case


def test_shared_buffers_take_huge_pages_where_the_host_has_them(guest):
    def buffers_with(pages):
        guest.call(f"echo {pages} >/proc/sys/vm/nr_hugepages")
        guest.call(mpirun(2) + run_words("--force", jobs=["pipeline,size=3MB"], min_iterations=1))
        return about()["shared_buffers_in_huge_pages"]

    assert [buffers_with(pages) for pages in (4, 3)] == ["2 of 2", "1 of 2"]


def test_a_dead_port_is_refused_by_name(guest):
    guest.call(at_switch("ip link set port1 down") +
               "while grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state; do sleep .1; done")
    [message] = complaints(guest.call(launch(jobs=[STREAM], flows=1), status=2).stderr)
    assert "rxe1:1 is down" in message


def with_little_locked_memory(words):
    return f"ulimit -l 64; setpriv --bounding-set -ipc_lock {shlex.join(words)}"


@pytest.mark.parametrize("transport", ["verbs", "ucx"])
def test_a_low_locked_memory_limit_gets_its_cause_and_mend(guest, transport):
    script = with_little_locked_memory(launch(jobs=[STREAM], transport=transport))
    [message] = complaints(guest.call(script, status=2).stderr)
    assert "capped at 64 KiB" in message and "ulimit -l unlimited" in message


def test_doctor_passes_sound_devices_and_names_what_differs(guest):
    doctor = on_devices([CROSSTALK, "doctor", "--json"])
    facts = json.loads(guest.call(doctor).stdout)["facts"]
    values = {fact["name"]: fact["value"] for fact in facts
              if fact["subject"] in ("localhost", "localhost/rxe2:1")}
    assert (values["transport"], values["RDMA MTU"]) == ("verbs", "4096")
    assert values["GID"] == "GID 1 (RoCE v2, 192.0.2.3 on roce2)"
    assert "rdma_retransmits" in values["readable counters"]

    guest.call("ip link set roce1 mtu 1500")
    result = json.loads(guest.call(with_little_locked_memory(doctor), status=1).stdout)
    errors = {finding["code"]: finding["subjects"] for finding in result["findings"]
              if finding["severity"] == "error"}
    assert errors == {"config-mismatch": ["localhost/rxe1:1"], "memlock-low": ["localhost"],
                      "cannot-run": ["localhost"]}
