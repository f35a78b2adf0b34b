"""The lab's hosts on the kernel's own RDMA stack, which the emulated NIC is held to."""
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
    guest.call(command + run_words(*words, **SETTINGS, **settings))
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


def test_a_steered_ring_loads_the_uplinks_and_takes_the_time_that_it_does_on_the_emulated_nic(
        guest, namespaces):
    # One launch shows both, since each takes a minute to start.
    words = [*SWITCHES, "--compare", "paths=collide,disjoint"]
    ring = ["ring-allreduce,name=ring,size=256KiB,ranks=0,4,2,6"]
    real = on_soft_roce(guest, *words, jobs=ring)
    busiest = {}
    for phase, arm in enumerate(table("phases")["arm"]):
        sent = uplink_bytes(phase).values()
        busiest[arm] = max(sent) / sum(sent)
    assert busiest == approx({0: 1, 1: 0.5}, abs=0.05)

    emulated = measure(lab(FABRIC, "--rdma"), *words, jobs=ring, output="emulated.h5", **SETTINGS)
    assert emulated["transport"] == "verbs"
    for arm in (0, 1):
        times = [jobs_of(result, arm)["ring"]["alone"]["mean_s"] for result in (real, emulated)]
        print(f"arm {arm}: Soft-RoCE {times[0]:.4f} s, emulated {times[1]:.4f} s")
        assert times[0] == approx(times[1], rel=0.1)
