"""The lab's hosts on the kernel's own RDMA stack, which the emulated NIC is held to."""
import shlex

import pytest
from pytest import approx

from benchmarks.launch import BUILD, ROOT, lab
from guest import booted_guest
from harness import SWITCHES, codes_of, jobs_of, measure, report, run_words, table, uplink_bytes

# Two leaves and two spines, at a rate that one emulated CPU can hold.
FABRIC = "fat-tree:hosts=4,nics=2,leaves=2,spines=2,rate=5Mbps"
SETTINGS = {"min_iterations": 2, "timeout": "60s", "transport": "auto"}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    yield from booted_guest(tmp_path_factory, RXE_DEVICES="0", RXE_STEADY="1")


def on_soft_roce(guest, *words, **settings):
    command = lab(FABRIC) + [str(ROOT / "scripts/guest/on-soft-roce"), "env",
                             f"LD_PRELOAD={BUILD}/tests/libslow_polling.so"]
    # Each of hwloc's plugins takes seconds to load under emulation.
    guest.call("HWLOC_PLUGINS_PATH=/none " +
               shlex.join(command + run_words(*words, **SETTINGS, **settings)))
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


def test_disjoint_paths_halve_the_bytes_on_the_busiest_uplink(guest):
    result = on_soft_roce(guest, *SWITCHES, "--compare", "paths=collide,disjoint",
                          jobs=["ring-allreduce,size=128KiB,ranks=0,4,2,6"])
    busiest = {}
    for phase, arm in enumerate(table("phases")["arm"]):
        sent = uplink_bytes(phase).values()
        busiest[arm] = max(sent) / sum(sent)
    assert busiest == approx({0: 1, 1: 0.5}, abs=0.05)
    assert result["arms"][1]["jobs"][0]["gain"]["value"] > 0.5


def test_a_ring_takes_as_long_as_on_the_emulated_nic(guest, namespaces):
    ring = ["ring-allreduce,name=ring,size=512KiB,ranks=0,2,4,6"]
    real = jobs_of(on_soft_roce(guest, jobs=ring))["ring"]["alone"]["mean_s"]
    emulated = measure(lab(FABRIC, "--rdma"), jobs=ring, output="emulated.h5", **SETTINGS)
    assert emulated["transport"] == "verbs"
    assert real == approx(jobs_of(emulated)["ring"]["alone"]["mean_s"], rel=0.1)
