"""Placements and wirings, measured in the lab and compared."""
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK, lab
from harness import ask, call, codes_of, complaints, jobs_of, measure, refusal_of, run_words, table

pytestmark = pytest.mark.usefixtures("namespaces")

RAIL_ONLY = "rail-only:hosts=3,nics=2,rate=50Mbps"


def test_scattering_slows_a_ring_as_expected_and_the_page_shows_where():
    result = measure(lab("fat-tree:hosts=4,leaves=2,spines=1,rate=50Mbps"), "placement",
                     duration="400ms")
    packed, scattered = (jobs_of(result, arm)["allreduce"]["alone"] for arm in (0, 1))
    assert scattered["mean_s"] > 1.5 * packed["mean_s"]
    assert [packed["mean_s"], scattered["mean_s"]] == approx(
        [packed["expected_s"], scattered["expected_s"]], 0.25)
    assert "expected" in call([CROSSTALK, "report", "run.h5", "--html", "page.html"]).stdout
    assert "%: leaf0-spine0, leaf1-spine0." in Path("page.html").read_text()


def test_rail_only_carries_every_pattern_and_no_flow_changes_rails():
    patterns = "rail-allreduce,all-to-all,ring-allreduce,reduce-scatter-incast,incast,permutation"
    result = measure(lab(RAIL_ONLY), "--compare", f"pattern={patterns}",
                     jobs=["name=j,size=300007"], routing="rail", min_iterations=2)
    assert result["complete"] and not any(code.startswith("payload-") for code in codes_of(result))
    assert jobs_of(result)["j"]["traffic"]["nics_loaded"] == 6
    assert jobs_of(result)["j"]["in_host_rate_bps"] > 50e6
    flows = table("flows")
    assert not ((flows["source"] - flows["destination"]) % 2)[flows["through_nic"] == 1].any()


def test_direct_routing_on_rail_only_is_refused_before_it_can_hang():
    refused = call(lab(RAIL_ONLY) + run_words(jobs=["all-to-all,size=1k"]), status=2)
    assert "no path" in complaints(refused.stderr)[0]


def test_where_host_copies_are_the_limit_there_is_no_verdict_on_the_wiring():
    result = measure(lab("rail-optimized:hosts=2,nics=2,spines=1,rate=10000Gbps"),
                     "--compare", "routing=direct,rail", jobs=["all-to-all,name=j,size=1M"])
    assert "host-copy-limit" in codes_of(result)
    assert jobs_of(result, 1)["j"]["gain"] is None


def test_auto_skips_the_copies_that_would_set_the_pace_and_gives_no_verdict_on_the_wiring():
    result = measure(lab("rail-optimized:hosts=2,nics=2,spines=1,rate=10000Gbps"), "--compare",
                     "routing=direct,rail", jobs=["all-to-all,name=j,size=1M"], in_host="auto",
                     message_times="true")
    assert {"in-host-skipped", "forwarding-skipped"} <= codes_of(result)
    assert "host-copy-limit" not in codes_of(result)
    job = jobs_of(result, 1)["j"]
    assert (job["in_host"], job["gain"]) == ("skip", None)
    assert (job["traffic"]["nic_bytes"], job["traffic"]["in_host_bytes"]) == (2 << 20, 0)
    messages = table("messages")
    inside = messages["source"] // 2 == messages["destination"] // 2
    assert inside.any() and not messages["bytes"][inside].any()
    call([CROSSTALK, "export", "run.h5", "--to", "simgrid", "-o", "exported"])


@pytest.mark.parametrize("fabric", ["dual-plane:hosts=4,nics=2,leaves=8,spines=1",
                                    "rail-optimized:hosts=4,nics=2,spines=2",
                                    "fat-tree:hosts=8,leaves=4,pods=2"])
def test_a_training_step_runs_on_a_fabric_read_from_a_file(fabric):
    ask("fabric", fabric + ",rate=50Mbps", "--toml", "f.toml")
    result = measure(lab("f.toml"), "llama3-405b", scale="0.00001", min_iterations=2)
    assert result["complete"] and "training-shrunk" in codes_of(result)
    assert jobs_of(result)["llama3"]["traffic"]["nics_loaded"] == 8
    Path("f.toml").unlink()
    call([CROSSTALK, "report", "run.h5", "--html", "page.html"])
    assert "Busiest, at" in Path("page.html").read_text()


def test_compare_gates_a_regression_and_says_what_differs():
    def record(name, rate, size="256KiB"):
        measure(lab(f"fat-tree:hosts=2,leaves=1,rate={rate}"), output=name, trials=3,
                jobs=[f"pipeline,size={size}"])

    record("before.h5", "50Mbps")
    record("after.h5", "25Mbps")
    record("other.h5", "50Mbps", size="128KiB")
    result = ask("compare", "before.h5", "after.h5", "--max-regression", "5%", "--html", "p.html",
                 "--prices", "switch=1000,cable=10", status=1)
    change = result["jobs"][0]["runs"][1]["change"]
    assert change["ci95"][0] < change["value"] == approx(1, abs=0.4)
    assert result["findings"][0]["code"] == "regression"
    assert set(result["differences"]) == {"fabric", "link_rate_bps"}
    assert [run["cost"] for run in result["runs"]] == [1020, 1020]
    assert "after.h5 (emulated)" in Path("p.html").read_text()

    assert "regression" not in codes_of(ask("compare", "after.h5", "before.h5",
                                            "--max-regression", "5%"))
    unlike = ask("compare", "before.h5", "other.h5", "--max-regression", "5%", status=1)
    assert unlike["findings"][0]["code"] == "not-compared"
    assert unlike["differences"]["pipeline.size"] == ["262144", "131072"]
    assert "two records" in refusal_of("compare", "before.h5")
