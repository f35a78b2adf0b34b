"""The lab's hosts on the kernel's own RDMA stack, which the emulated NIC is held to."""
import csv
import re
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import BUILD, CROSSTALK, lab
from benchmarks.steering import (FABRIC, ON_SOFT_ROCE, POLICIES, RING, SLOW_POLLING, on_each_host,
                                 perftest_round, write_tables)
from gpu_double import ON_DOUBLE
from guest import booted_guest
from harness import (SWITCHES, codes_of, jobs_of, measure, report, require, run_words, table,
                     uplink_bytes)

SETTINGS = {"min_iterations": 2, "timeout": "60s", "transport": "auto"}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    yield from booted_guest(tmp_path_factory, RXE_DEVICES="0", RXE_STEADY="1")


def on_soft_roce(guest, *words, **settings):
    guest.call(ON_SOFT_ROCE + SLOW_POLLING + run_words(*words, **SETTINGS, **settings))
    result = report()
    assert result["complete"] and result["transport"] == "verbs"
    assert list(table("ranks")["rdma_device"]) == ["rxe0", "rxe1"] * 4
    return result


def test_three_jobs_run_at_once_with_checked_payloads_on_traced_paths(guest):
    result = on_soft_roce(guest, "three-jobs", link_time="150ms")
    assert not any(code.startswith("payload-") for code in codes_of(result))
    assert set(table("paths")["learnt"]) == {"traced"} and len(jobs_of(result)) == 3
    for job in jobs_of(result).values():
        together = job["together"]
        least_packets = together["iterations"] * job["traffic"]["nic_bytes"] / 4096
        assert together["counters"]["rdma_packets_out"] >= least_packets > 0
        assert "rdma_packets_out" not in together["counters_shared"]
        assert together["counters"]["pause_frames_in"] is None


BOTH_POLICIES = [*SWITCHES, "--compare", "paths=" + ",".join(POLICIES)]


@pytest.fixture(scope="module")
def steered_ring(guest, tmp_path_factory):
    """One record for several tests, since a launch takes a minute to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("ring"))
        on_soft_roce(guest, *BOTH_POLICIES, jobs=[RING])
        return Path("run.h5").resolve()


def busiest_uplinks():
    """Each arm's share of leaf0's traffic on its fuller uplink."""
    sent = {arm: uplink_bytes(phase).values() for phase, arm in enumerate(table("phases")["arm"])}
    return {arm: max(each) / sum(each) for arm, each in sent.items()}


def test_a_steered_ring_loads_the_uplinks_and_takes_the_time_that_it_does_on_the_emulated_nic(
        steered_ring, namespaces):
    Path("run.h5").symlink_to(steered_ring)
    real = report()
    assert busiest_uplinks() == approx({0: 1, 1: 0.5}, abs=0.05)

    emulated = measure(lab(FABRIC, "--rdma"), *BOTH_POLICIES, jobs=[RING], output="emulated.h5",
                       **SETTINGS)
    assert emulated["transport"] == "verbs"
    for arm in (0, 1):
        times = [jobs_of(result, arm)["ring"]["alone"]["mean_s"] for result in (real, emulated)]
        print(f"arm {arm}: Soft-RoCE {times[0]:.4f} s, emulated {times[1]:.4f} s")
        assert times[0] == approx(times[1], rel=0.1)


def sent_up_by_leaf0(name):
    return Counter({row["port"]: int(row["bytes_out"])
                    for row in csv.DictReader(Path(f"{name}.switches").read_text().splitlines())
                    if row["switch"] == "leaf0" and "spine" in row["port"]})


def test_unmodified_programs_take_the_paths_of_a_table(guest, steered_ring):
    Path("run.h5").symlink_to(steered_ring)
    write_tables(Path("run.h5"))
    rows = list(csv.reader(Path("disjoint.csv").read_text().splitlines()))
    [(_, _, _, peer, label, _, _)] = [row for row in rows if row[0] == "h0"]
    Path("class.csv").write_text(Path("disjoint.csv").read_text().replace(",,", ",106,"))
    client = f"{BUILD}/tests/dlopen_client {peer}"
    guest.call(on_each_host(
        "".join(perftest_round(policy, f"{policy}.csv", 32) for policy in POLICIES)
        + f"((host > 0)) || {{ {client}; {CROSSTALK} steer class.csv -- {client}; }} >loaded.txt"))

    collide = sent_up_by_leaf0("collide")
    disjoint = sent_up_by_leaf0("disjoint") - collide
    assert sorted(collide.values()) == approx([0, 16 * 65536], abs=131072)
    assert sorted(disjoint.values()) == approx([8 * 65536] * 2, abs=131072)
    assert "steered 1 QP." in Path("disjoint.0.err").read_text()
    assert "steered 0 QPs; left alone 1 with no entry" in Path("disjoint.2.err").read_text()
    assert Path("loaded.txt").read_text().split() == ["0", "0", label, "106"]


def test_ucx_takes_the_paths_that_it_is_given(guest):
    guest.call(ON_SOFT_ROCE + SLOW_POLLING + run_words(
        *SWITCHES, jobs=[RING], paths="disjoint", **{**SETTINGS, "transport": "ucx"}))
    assert "WARN" not in Path("out").read_text()
    assert list(table("phases")["steering"]) == ["held"], "its streams went apart and together"
    assert busiest_uplinks() == approx({0: 0.5}, abs=0.05)


def test_nccls_qps_have_the_labels_that_the_record_gives_them(guest):
    require(ON_DOUBLE.exists(), "the GPU double needs the CUDA toolkit and nccl.h to be built")
    words = run_words(jobs=["nccl:alltoall,size=4KiB,ranks=0,5,paths=hash"], timeout="60s",
                      trials=2, min_iterations=2)
    guest.call(ON_SOFT_ROCE + ["env", "FAKE_RXE=1", "FAKE_TRACE=1", str(ON_DOUBLE), *words[1:]])
    labels = list(map(int, re.findall(r"qp to=\d+ label=(\d+)", Path("err").read_text())))
    assert sorted(labels) == sorted(table("flows")["flow_label"]) and len(set(labels)) == 4
    assert list(table("paths")["learnt"]) == ["traced"] * 4
