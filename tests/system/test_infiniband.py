"""The verbs transport on the lab's InfiniBand ports, with OpenSM's LIDs, keys and routes."""
import pytest

from benchmarks.launch import lab
from harness import (ANY_HOST_SPEED, SWITCHES, accept, assert_every_arm_measured, call, complaints,
                     errors_of, jobs_of, measure, run_words, table, uplink_bytes)
from opensm import Subnet, fat_tree

pytestmark = pytest.mark.usefixtures("namespaces")

RING = "ring-allreduce,size=256KiB,ranks=0,4,1,5,2,6,3,7"
PING = "pingpong,size=1k,ranks=0,1"


@pytest.fixture(scope="module")
def four_spines(tmp_path_factory):
    return Subnet(tmp_path_factory.mktemp("subnet"), fat_tree(8, 2, 4), lmc=2)


@pytest.fixture(scope="module")
def partitioned(tmp_path_factory):
    """h3 is only in the default partition, whose members are all limited."""
    return Subnet(tmp_path_factory.mktemp("subnet"), fat_tree(4, 2, 1), partitions=lambda guids: """
        Default=0x7fff : ALL=limited, SELF=limited;
        compute=0x0012, defmember=full : {h0}, {h1}, {h2};
        storage=0x0034, defmember=full : {h0}, {h1};
        """.format(**guids))


def on(subnet, faults=()):
    return lab(subnet.fabric, *subnet.lab_options(), faults=faults)


def test_ranks_reach_each_other_by_lid_with_no_subnet_manager():
    result = measure(lab("rail-optimized:hosts=2,nics=2,spines=2,rate=50Mbps", "--infiniband",
                         "--lmc=2"), jobs=["all-to-all,name=a,size=256KiB,flows=4"],
                     transport="verbs", min_iterations=2)
    assert_every_arm_measured(result, 1, iterations=2)
    flows = table("flows")
    assert set(flows["path_bits"]) == {0, 1, 2, 3} and not flows["gid_index_valid"].any()
    counters = jobs_of(result)["a"]["alone"]["counters"]
    assert counters["rdma_bytes_out"] > 2 * sum(flows["bytes"])
    assert counters["transmit_wait"] == counters["symbol_errors"] == 0


def test_a_flow_crosses_the_spine_that_ibtracert_gives_for_its_path_bits(four_spines):
    measure(on(four_spines), *SWITCHES, jobs=["pipeline,size=128KiB,ranks=0,5"], trials=5,
            min_iterations=1)
    flows, paths = table("flows"), table("paths")
    forward = flows["source"] == 0
    assert len(set(flows["path_bits"])) > 1 and set(paths["learnt"]) == {"tables"}
    for phase, bits, links in zip(flows["phase"][forward], flows["path_bits"][forward],
                                  paths["links"], strict=True):
        [spine] = four_spines.spines["h5", bits]
        loaded = [port for port, sent in uplink_bytes(phase).items() if sent > 50_000]
        assert loaded == [f"leaf0-{spine}"] and f"leaf0-{spine} up" in links


@pytest.mark.parametrize("paths, uplinks", [("disjoint", 4), ("collide", 1)])
def test_path_bits_steer_flows(four_spines, paths, uplinks):
    result = measure(on(four_spines), *SWITCHES, paths=paths, min_iterations=1,
                     jobs=[RING])
    assert sum(sent > 50_000 for sent in uplink_bytes(0).values()) == uplinks
    assert result["arms"][0]["steering"] == "held"


def test_tables_from_before_the_lids_changed_are_not_used(partitioned):
    result = measure(lab("fat-tree:hosts=4,leaves=2,spines=1,rate=20Mbps", "--infiniband",
                         "--lmc=3"), "--fabric", partitioned.fabric,
                     jobs=["pipeline,size=16KiB,ranks=0,2"], min_iterations=1)
    assert any("has LID 8 now" in finding["summary"] for finding in result["findings"])
    assert "tables" not in set(table("paths")["learnt"])


def test_accept_names_a_slow_uplink_by_the_forwarding_tables(tmp_path):
    subnet = Subnet(tmp_path, fat_tree(6, 3, 2), lmc=1)
    verdict = accept(on(subnet, faults=["slow:leaf1-spine0=50%"]), ANY_HOST_SPEED)
    assert errors_of(verdict) == [("slow-link", "leaf1-spine0")] and verdict["drain"] == []
    assert verdict["links_covered"] == verdict["links"] == 12


def test_accept_fills_wide_uplinks_with_streams_that_share_their_path_bits(tmp_path):
    subnet = Subnet(tmp_path, fat_tree(4, 2, 2, uplink="4xDDR"), lmc=1)
    verdict = accept(on(subnet), ANY_HOST_SPEED, status=0)
    assert verdict["links_covered"] == verdict["links"] == 8
    assert not table("pairs")["error_valid"].any()


@pytest.mark.parametrize("variables, settings, key", [
    ([], {}, 0x8012), ([], {"pkey": "0x8034"}, 0x8034), (["NCCL_IB_PKEY=2"], {}, 0x8034)])
def test_a_full_partition_is_found_or_chosen(partitioned, variables, settings, key):
    assert partitioned.pkeys["h1"][:3] == ["0x7fff", "0x8012", "0x8034"]
    measure(on(partitioned) + ["env", *variables], jobs=[PING], **settings)
    assert set(table("flows")["pkey"]) == {key}


@pytest.mark.parametrize("variables, settings, words", [
    ([], {"pkey": "0x8099"}, "partition 0x8099"), (["NCCL_IB_PKEY=0"], {}, "NCCL_IB_PKEY=0")])
def test_a_partition_that_cannot_be_used_is_refused(partitioned, variables, settings, words):
    command = on(partitioned) + ["env", *variables] + run_words(jobs=[PING], **settings)
    [message] = complaints(call(command, status=2).stderr)
    assert words in message and "0x8012 at index 1" in message


def test_accept_names_a_host_that_is_left_out_of_the_partition(partitioned):
    verdict = accept(on(partitioned), ANY_HOST_SPEED)
    assert verdict["drain"] == ["h3"]
    assert all(subject.split("/")[0] == "h3"
               for _, *subjects in errors_of(verdict) for subject in subjects)
    assert any("partitions.conf" in finding["summary"]
               for finding in verdict["findings"] if finding["severity"] == "error")
