"""One fault of each kind, and the part that `accept` must name for it."""
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.launch import lab
from harness import accept, ask, errors_of, refusal_of, report, table

pytestmark = pytest.mark.usefixtures("namespaces")

FAT_TREE = "fat-tree:hosts=9,leaves=3,spines=2,rate=50Mbps"
RAILS = "rail-optimized:hosts=3,nics=3,spines=2,rate=50Mbps"


def test_a_healthy_fabric_passes_and_becomes_the_baseline():
    verdict = accept(lab(FAT_TREE), "--drain", "drain", status=0)
    assert verdict["links_covered"] == verdict["links"] == 15
    assert any("GPU" in what for what in verdict["untested"]) and Path("drain").read_text() == ""
    assert report()["answer"][0].startswith("PASS")
    assert len(report()["arms"][0]["jobs"]) == 3

    Path("run.h5").rename("base.h5")
    slower = accept(lab("fat-tree:hosts=4,leaves=1,rate=30Mbps"), "--baseline", "base.h5")
    assert errors_of(slower) == [("fabric-wide",)] and slower["drain"] == []


@pytest.mark.parametrize("fabric, faults, errors", [
    (FAT_TREE, ["slow:leaf1-spine0=60%", "down:h0-leaf0"],
     [("link-down", "h0-leaf0"), ("slow-link", "leaf1-spine0")]),
    (FAT_TREE, ["down:leaf2-spine1", "slow-host:h4=25%"],
     [("link-down", "leaf2-spine1"), ("slow-host", "h4")]),
    (RAILS, ["swap:h1/0,h1/1"], [("miswired", "h1/0"), ("miswired", "h1/1")]),
    ("fat-tree:hosts=6,leaves=3,spines=1,rate=50Mbps,uplink=100Mbps", ["slow:leaf1-spine0=70%"],
     [("slow-link", "leaf1-spine0")]),
    ("dual-plane:hosts=4,nics=1,rate=50Mbps", ["down:h1-leaf1"], [("link-down", "h1-leaf1")]),
])
def test_the_faulty_parts_are_named_and_no_other(fabric, faults, errors):
    assert errors_of(accept(lab(fabric, faults=faults))) == errors


def test_a_slower_host_in_the_blueprint_sets_no_limit_for_the_others():
    ask("fabric", "fat-tree:hosts=6,leaves=3,spines=2,rate=50Mbps", "--toml", "f.toml")
    Path("more.toml").write_text(Path("f.toml").read_text() + """
        [[host]]
        name = "store"
        [[link]]
        from = "store"
        to = "leaf0"
        rate = "10Mbps"
        """)
    accept(lab("f.toml"), "--fabric", "more.toml", status=0)
    pairs = table("pairs")
    assert set(pairs["line_rate_bps"][pairs["rate_bps"] > 0]) == {50e6}


def test_a_nic_without_its_route_is_unreachable_and_the_test_goes_on():
    unrouted = ["sh", "-c", '[ "$(hostname)" != h2 ] || ip route flush 198.18.0.0/16; exec "$@"',
                "-"]
    verdict = accept(lab("fat-tree:hosts=6,leaves=1,rate=50Mbps") + unrouted, "--set=timeout=8s")
    assert errors_of(verdict) == [("unreachable", "h2")] and verdict["links_covered"] == 5


def test_a_swap_between_separate_rails_is_named():
    launcher = lab("rail-only:hosts=4,nics=2,rate=50Mbps", faults=["swap:h1/0,h1/1"])
    assert errors_of(accept(launcher, "--set=timeout=8s")) == [("miswired", "h1/0"),
                                                               ("miswired", "h1/1")]


def test_all_pairs_can_be_tested_and_over_mpi():
    accept(lab("fat-tree:hosts=4,leaves=1,rate=25Mbps"), "--all-pairs", "--set=transport=mpi",
           status=0)
    pairs = table("pairs")
    loaded = pairs["rate_bps"] > 0
    assert len(set(zip(pairs["source"][loaded], pairs["destination"][loaded]))) == 12


def test_corruption_and_a_flap_are_named():
    errors = errors_of(accept(lab(FAT_TREE, faults=["loss:h2-leaf0=2%", "down:h7-leaf2@3s+500ms"])))
    assert ("link-errors", "h2-leaf0") in errors
    assert {("link-flap", "h7-leaf2"), ("link-down", "h7-leaf2")} & set(errors)


@pytest.mark.quick
def test_every_output_names_the_host_of_a_slow_link_even_with_silent_switches():
    verdict = accept(lab(FAT_TREE, "--silent-switches", faults=["slow:h3-leaf1=60%"]), "--html",
                     "page", "--junit", "junit", "--prometheus", "prom", "--drain", "drain")
    assert errors_of(verdict) == [("slow-link", "h3-leaf1")]
    assert verdict["links_covered"] == 9 and any("wiring" in what for what in verdict["untested"])
    assert Path("drain").read_text() == "h3\n"
    assert [case.get("name") for case in ElementTree.parse("junit").getroot()
            if case.find("failure") is not None] == ["h3"]
    assert '{code="slow-link",severity="error",subject="h3-leaf1"} 1' in Path("prom").read_text()
    assert Path("page").read_text().count("<svg") == 2
    assert "retest" in table("pairs")["test"]

    recorded = report()
    assert recorded["answer"][0] == verdict.pop("answer")[0]
    assert all(finding in recorded["findings"] for finding in verdict.pop("findings"))
    assert {key: recorded[key] for key in verdict} == verdict


def test_without_a_blueprint_the_traced_fabric_is_written_and_can_be_compared():
    accept(lab(FAT_TREE, faults=["swap:h1,h8"]) + ["env", "-u", "CROSSTALK_FABRIC"], status=0)
    described = ask("fabric", "run.fabric.toml")
    assert [described[part] for part in ("switches", "hosts", "links")] == [5, 9, 15]
    differences = ask("fabric", FAT_TREE, "--diff", "run.fabric.toml", status=1)
    assert errors_of(differences) == [("miswired", "h1"), ("miswired", "h8")]


def test_a_budget_bounds_it_and_the_verdict_says_what_it_cost():
    verdict = accept(lab(FAT_TREE), "--budget", "10m", "--budget", "1ms", status=None)
    assert verdict["rounds"] == 0 and not verdict["passed"]
    assert any("budget" in what for what in verdict["untested"])


@pytest.mark.parametrize("fault, cause", [
    ("slow:h3-leaf9=1Mbps", "h3-leaf1"), ("slow:h3-leaf1=1Gbps", "lower rate"),
    ("swap:h1", "two NICs"), ("down:h3-leaf1@soon", "soon"), ("melt:h3", "slow-host")])
def test_a_bad_fault_is_refused(fault, cause):
    assert cause in refusal_of("lab", FAT_TREE, "--fault", fault, "--", "true")
