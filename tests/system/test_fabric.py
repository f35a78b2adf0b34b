"""`fabric`: generators against published arithmetic, and the files that operators have."""
import csv
import json
import math
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK, ROOT
from harness import SAMPLES, ask, call, jobs_of, needs_samples, refusal_of

pytestmark = pytest.mark.quick

TOPOLOGIES = SAMPLES / "topology"
PRICES = "switch-port=694,transceiver=199"


def counts_of(fabric):
    return [fabric[key] for key in ("switches", "hosts", "nics", "links")]


@pytest.mark.parametrize("hosts, radix, tiers, switches, transceivers", [
    (64, 64, 1, 1, 2 * 64), (2048, 64, 2, 3 * 2048 // 64, 4 * 2048),
    (65536, 64, 3, 5 * 65536 // 64, 6 * 65536)])
def test_a_clos_has_the_parts_that_its_tiers_need(hosts, radix, tiers, switches, transceivers):
    fabric = ask("fabric", f"fat-tree:hosts={hosts},radix={radix}")
    assert (len(fabric["tiers"]), fabric["switches"], fabric["transceivers"]) == (
        tiers, switches, transceivers)


@pytest.mark.parametrize("radix, tiers", [(64, 4), (128, 3)])
def test_the_tiers_for_100000_gpus(radix, tiers):
    assert len(ask("fabric", f"fat-tree:hosts=100000,radix={radix}")["tiers"]) == tiers


@pytest.mark.parametrize("radix, switches, transceivers, saving", [
    (64, [2560, 1536], [196608, 131072], 0.383), (128, [1280, 256], [196608, 65536], 0.766)])
def test_rail_only_against_rail_optimized(radix, switches, transceivers, saving):
    both = [ask("fabric", f"{kind}:hosts=128,nics=256,radix={radix}", "--prices", PRICES)
            for kind in ("rail-optimized", "rail-only")]
    assert [fabric["switches"] for fabric in both] == switches
    assert [fabric["transceivers"] for fabric in both] == transceivers
    assert 1 - both[1]["cost"]["total"] / both[0]["cost"]["total"] == approx(saving, abs=5e-4)


def test_an_hpn_segment_and_its_spares():
    fabric = ask("fabric", "dual-plane:hosts=136,nics=8,leaves=16,spines=0", "--spare-hosts", 8)
    assert (fabric["switches"], fabric["links"]) == (16, 136 * 16)
    assert fabric["nics"] - fabric["spares"]["held_nics"] == 1024
    assert (fabric["spares"]["held_nics"], fabric["spares"]["held_share"]) == (64, 0.0625)


@pytest.mark.parametrize("spines, spare, ratio", [(18, 2, 16 / 18), (16, 0, 1), (8, 0, 2)])
def test_spare_uplinks_and_oversubscription(spines, spare, ratio):
    fabric = ask("fabric", f"fat-tree:hosts=32,leaves=2,spines={spines},rate=400Gbps")
    assert fabric["tiers"][0]["spare_uplinks"] == spare
    assert fabric["tiers"][0]["oversubscription"] == approx(ratio)
    assert fabric["bisection"]["rate_bps"] == min(spines, 16) * 400e9


def test_spares_for_slow_hosts_follow_the_binomial():
    def chance_of_enough(spares):
        hosts = 1536 + spares
        return sum(math.comb(hosts, bad) * 0.005**bad * 0.995**(hosts - bad)
                   for bad in range(spares + 1))

    spares = ask("fabric", "fat-tree:hosts=1536,radix=64", "--bad-hosts", "0.5%")["spares"]
    assert spares["expected_bad"] == approx(7.68)
    assert chance_of_enough(spares["needed"] - 1) < 0.99 <= chance_of_enough(spares["needed"])


@pytest.mark.parametrize("links, lifetime, minutes", [(100000, "5y", 26.28), (50000, "4y", 42.05)])
def test_time_to_the_first_link_failure(links, lifetime, minutes):
    fabric = ask("fabric", f"fat-tree:hosts={links},leaves=1", "--link-mtbf", lifetime)
    assert fabric["first_link_failure_s"] / 60 == approx(minutes, abs=0.005)


@pytest.mark.parametrize("shape, links", [("4x4x32", 32), ("8x8x8", 128)])
def test_the_bisection_of_a_torus(shape, links):
    assert ask("fabric", f"torus:shape={shape}")["bisection"]["links"] == links


def sample_rows():
    if not SAMPLES.exists():
        return []
    with open(TOPOLOGIES / "SOURCES.tsv", newline="") as listing:
        return [pytest.param(row, id=row["file"])
                for row in csv.DictReader(listing, delimiter="\t") if row["links"] != "-"]


@needs_samples
@pytest.mark.parametrize("row", sample_rows())
def test_a_sample_has_its_counts_and_survives_our_own_format(row):
    fabric = ask("fabric", TOPOLOGIES / row["file"], "--toml", "f.toml", "--svg", "f.svg")
    ends = "nics" if fabric["format"].startswith("ib") else "hosts"
    assert [fabric[key] + sum(part[key] for part in fabric["left_out"])
            for key in ("switches", ends, "links")] == [
        int(row[key]) for key in ("switches", "hosts_or_adapters", "links")]
    again = ask("fabric", "f.toml")
    assert (counts_of(again), again["tiers"]) == (counts_of(fabric), fabric["tiers"])
    assert ElementTree.parse("f.svg").getroot().tag.endswith("svg")


@needs_samples
def test_every_listing_and_table_of_one_fabric_gives_the_same_routes():
    loads = set()
    assert counts_of(ask("fabric", TOPOLOGIES / "generated_iblinkinfo_line.txt")) == [
        8, 144, 144, 192]
    for cables in ("generated_iblinkinfo.txt", "generated_iblinkinfo_line.txt"):
        for tables in ("generated_opensm-lfts.dump", "generated_opensm.fdbs",
                       "generated_dump_fts.txt"):
            plan = ask("plan", "--job", "all-to-all,name=a,size=144MB", "--fabric",
                       f"{TOPOLOGIES / cables},{TOPOLOGIES / tables}")
            assert jobs_of(plan)["a"]["paths_known"]
            loads.add(json.dumps(plan["arms"][0]["busiest_links"]))
    assert len(loads) == 1


def test_slurm_says_what_it_lacks_and_takes_it():
    Path("topology.conf").write_text("SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[5-8]\n"
                                     "SwitchName=top Switches=a,b\n")
    bare = ask("fabric", "topology.conf")
    assert bare["cables"] is None and bare["tiers"][0]["oversubscription"] is None
    assert any("add cables=N" in note for note in bare["notes"])
    whole = ask("fabric", "topology.conf,nics=2,cables=4,rate=400Gbps")
    assert (whole["cables"], whole["tiers"][0]["oversubscription"]) == (24, 2)


def test_a_cabling_csv_with_parallel_cables_and_addresses():
    Path("cables.csv").write_text(
        "from,from_port,to,to_port,rate,to_address\nn1,eth0,leaf1,swp1,400G,10.0.0.1\n"
        "n2,eth0,leaf2,swp1,400G,\nleaf1,swp8,leaf2,swp8,100G,\nleaf1,swp9,leaf2,swp9,100G,\n")
    fabric = ask("fabric", "cables.csv", "--toml", "f.toml")
    assert counts_of(fabric) == [2, 2, 2, 4] and fabric["bisection"]["rate_bps"] == 200e9
    assert '"10.0.0.1"' in Path("f.toml").read_text()


@pytest.mark.parametrize("text", [
    "name,from,from_port,to,to_port\nc1,n1,eth1,leaf,swp1\nc2,n1,eth2,leaf,swp2\n",
    "#,from,from_port,to,to_port\n1,n1,eth1,leaf,swp1\n2,n1,eth2,leaf,swp2\n",
    "from,from_port,to,to_port\nn1,mlx5_0/1,leaf,swp1\nn1\u00a0,mlx5_1/1,leaf,swp2\n"])
def test_a_cabling_csv_as_people_keep_it(text):
    Path("cables.csv").write_text(text)
    assert counts_of(ask("fabric", "cables.csv")) == [1, 1, 2, 2]


def test_the_routes_of_a_nics_further_lids_are_kept():
    seeds = ROOT / "tests/fuzz/seeds"
    Path("cables").write_text((seeds / "fabric/ibnetdiscover.txt").read_text().replace(
        "lid 1 ", "lid 4 ").replace("lid 2 ", "lid 6 ").replace("lmc 0", "lmc 1"))
    Path("tables").write_text(
        "Unicast lids [0-7] of switch Lid 3 guid 0x00000000000000a1 ('leaf0'):\n" +
        "".join(f"0x000{lid} 00{lid // 2 - 1} # Channel Adapter\n" for lid in range(4, 8)))
    ask("fabric", "./cables,./tables", "--toml", "f.toml")
    assert "[0, 0, 0, 0, 1, 1, 2, 2]" in Path("f.toml").read_text()


def test_a_view_from_the_hosts_finds_no_fault_in_the_uplinks():
    for host in ("h0", "h1"):
        Path(f"{host}.json").write_text(
            (ROOT / "tests/fuzz/seeds/fabric/lldp.json").read_text().replace(
                "leaf1", f"leaf{host[1]}").replace(
                ":01", f":1{host[1]}").replace("10.0.0.1", f"10.0.0.1{host[1]}"))
    found = ask("fabric", "fat-tree:hosts=2,leaves=2,spines=2", "--diff", "h0.json,h1.json")
    assert [finding["code"] for finding in found["findings"]] == ["untested"]


@pytest.mark.parametrize("text, expected", [
    ("from,to,Speed (Mbps)\nn1,leaf,100.000\n", "ambiguous"),
    ('[[host]]\nname = "a"\n[[Host]]\nname = "b"\n', "twice"),
    ("SwitchName=a Nodes=n1\nSwitchName=b Nodes=n[2-\n", "f:2:"),
    ("SwitchName=a Nodes=n1\nSwitchName=top Switches=a,b\n", "f:2:"),
    ("SwitchName=a Nodes=n[1-99999999]\n", "f:1:"),
    ("from,from_port,to,to_port\nn1,eth0,leaf,swp1\nn2,eth0,leaf,swp1\n", "f:3:"),
    ("from,to,rate\nn1,leaf,fast\n", "f:2:"),
    ('[[host]]\nname = "a"\n[[link]]\nfrom = "a"\nto = "nowhere"\n', "nowhere"),
    ('graph G {\n"a":"swp1" -- ;\n}\n', "f:2:"),
    ('{"lldp": {"interface": [\n', "f:"),
    ('Switch\t36 "S-0002c90200400000"\t# "leaf" lid 1\n[1]\t"H-zz\n', "f:2:"),
    ("hello\n", "the format is not known"), ("", "empty")])
def test_a_malformed_file_gets_its_line_and_cause(text, expected):
    Path("f").write_text(text)
    assert expected in refusal_of("fabric", "./f")


@pytest.mark.parametrize("generator", ["fat-tree:hosts=2000000,nics=8,radix=64",
                                       "torus:shape=2000x2000x2000",
                                       "fat-tree:hosts=2,leaves=2,pods=2,spines=2000,cores=2000",
                                       "fat-tree:hosts=2,names=n[0-999999999]"])
def test_a_generator_past_the_limit_is_refused(generator):
    assert "2097152" in refusal_of("fabric", generator).replace(",", "")


def test_a_million_nics_are_within_the_limit():
    done = call([CROSSTALK, "fabric", "rail-only:hosts=131072,nics=8,radix=128"])
    assert "1,048,576 NICs" in done.stdout
