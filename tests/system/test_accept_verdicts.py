"""`accept` gives a verdict however it ends, and says what to repair in the owner's words."""
import csv
import json
import time
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, lab
from cabling import write_cabling
from harness import accept, ask, call, complaints, errors_of, findings_of, report

pytestmark = pytest.mark.usefixtures("namespaces")

FOUR_HOSTS = "fat-tree:hosts=4,leaves=1,rate=25Mbps"
OUTPUTS = ["--html", "page", "--junit", "junit", "--prometheus", "prom", "--drain", "drain",
           "--csv", "csv"]


def tickets():
    with open("csv", newline="") as file:
        return list(csv.DictReader(file))


def test_a_lossy_uplink_and_an_absent_host_get_tickets_with_the_owners_names():
    plan = write_cabling(hosts=9)
    launcher = lab(f"{plan},without=gpu007", "--rdma", faults=["loss:su2-spine02=1%"])
    verdict = accept(launcher, "--fabric", plan, "--expect", "all", *OUTPUTS)
    assert errors_of(verdict) == [("host-missing", "gpu007"), ("link-loss", "su2-spine02")]
    assert verdict["complete"] and verdict["hosts_missing"] == verdict["drain"] == ["gpu007"]
    assert "su2 swp34 <-> spine02 swp2" in verdict["answer"][0]
    assert "8 of 9 hosts" in verdict["answer"][0]
    [ticket] = [each for each in verdict["tickets"] if each["code"] == "link-loss"]
    assert ticket["ends"] == [{"device": "su2", "port": "swp34"},
                              {"device": "spine02", "port": "swp2"}]
    assert 0 < ticket["measured_bps"] and 40e6 < ticket["expected_bps"] < 50e6
    assert [(row["device"], row["other_port"]) for row in tickets()] == [("gpu007", ""),
                                                                         ("su2", "swp2")]
    assert 'port="swp34",other_device="spine02",other_port="swp2"} 2' in Path("prom").read_text()

    refused = call(lab(FOUR_HOSTS) + [CROSSTALK, "accept", "-o", "new.h5", "--baseline", "run.h5",
                                      "--csv", "new.csv"], status=2)
    assert "did not pass" in complaints(refused.stderr)[0] and not list(Path().glob("new.*"))
    assert {link["change"] for link in ask("compare", "run.h5", "run.h5")["links"]} == {"same"}


def test_a_lossy_uplink_is_named_over_tcp_too():
    launcher = lab(write_cabling(), faults=["loss:su2-spine02=5%"])
    assert errors_of(accept(launcher)) == [("link-loss", "su2-spine02")]


def test_a_small_mtu_and_a_dead_leaf_are_each_one_finding():
    launcher = lab("fat-tree:hosts=8,leaves=4,spines=2,rate=25Mbps", "--rdma",
                   faults=["mtu:leaf0-spine1=1500", "down:leaf3"])
    assert errors_of(accept(launcher, "--set=timeout=8s")) == [("mtu-mismatch", "leaf0-spine1"),
                                                               ("switch-down", "leaf3")]


def test_nics_that_ignore_the_flow_label_claim_no_uplink():
    launcher = lab("fat-tree:hosts=6,leaves=2,spines=4,rate=25Mbps", "--rdma", "--lossless",
                   faults=["ignore-flow-label"])
    verdict = accept(launcher, "--skip", "collectives", status=0)
    assert findings_of(verdict, "paths-unverified") and verdict["links_covered"] == 6


@pytest.mark.parametrize("host, signal", [("h2", "STOP"), ("h0", "STOP"), ("h2", "KILL"),
                                          ("h0", "KILL")])
def test_a_host_that_freezes_or_dies_is_named_in_every_output(host, signal):
    Path("prom").write_text("crosstalk_accept_passed 1\n")
    # It strikes once the pings have found the dead cable.
    strike = (f'[ "$(hostname)" != {host} ] || {{ until grep -qs link-down csv; do sleep .05; done;'
              f' kill -{signal} $$; }} & exec "$@"')
    launcher = lab("fat-tree:hosts=5,leaves=1,rate=25Mbps", faults=["down:h4-leaf0"])
    done = call([*launcher, "sh", "-c", strike, "-", CROSSTALK, "accept", "-o", "run.h5", "--json",
                 "--force", "--set=timeout=3s", *OUTPUTS], status=None)
    assert done.returncode not in (0, 2)
    verdict = report()
    assert errors_of(verdict) == [("host-missing", host), ("incomplete-run",),
                                  ("link-down", "h4-leaf0")], done.stderr
    assert not verdict["complete"] and verdict["hosts_missing"] == [host]
    advice = findings_of(verdict, "incomplete-run")[0]["advice"]
    assert "h1:1" in advice and f"{host}:1" not in advice
    assert "crosstalk_accept_passed 0" in Path("prom").read_text()
    for name, words in {"page": f"{host} (host-missing)", "junit": f"[host-missing] {host}:",
                        "prom": f'"host-missing",severity="error",subject="{host}"',
                        "csv": f"host-missing,{host},"}.items():
        assert words in Path(name).read_text(), name
    assert Path("drain").read_text() == f"h[{host[1]},4]\n"


def test_a_time_limit_leaves_a_verdict_that_blames_nobody():
    # It comes as the collectives begin, which write a record of their own.
    limit = ('{ until grep -qs "running collectives" log; do sleep .02; done; kill $$; } &'
             ' exec "$@" 2>>log')
    call([*lab(FOUR_HOSTS), "sh", "-c", limit, "-", CROSSTALK, "accept", "-o", "run.h5",
          "--soak", "1h", "--prometheus", "prom"], status=3)
    assert "crosstalk_accept_complete 0" in Path("prom").read_text()
    verdict = report()
    assert errors_of(verdict) == [("incomplete-run",)] and "SIGTERM" in verdict["answer"][0]


def test_a_rank_that_is_stuck_in_its_driver_is_named():
    stuck = ["sh", "-c", f"""HANG_AFTER=8 ECE_OPTIONS=0 \
        LD_PRELOAD="{BUILD}/tests/libverbs_quirks.so $LD_PRELOAD" exec "$0" "$@" """]
    call([*lab(FOUR_HOSTS, "--rdma"), *stuck, CROSSTALK, "accept", "-o", "run.h5",
          "--set=timeout=2s", "--drain", "drain"], status=3)
    assert errors_of(report()) == [("host-missing", "h1"), ("incomplete-run",)]
    assert Path("drain").read_text() == "h1\n"


def test_bad_input_keeps_the_earlier_record_and_no_pass_in_a_feed():
    verdict = accept(lab(FOUR_HOSTS), "--quick", "--prometheus", "prom", status=0)
    assert verdict["links_covered"] == 4
    stamp = Path("prom").read_text().split("\ncrosstalk_accept_timestamp_seconds ")[1].split()[0]
    assert abs(float(stamp) - time.time()) < 600
    call(lab(FOUR_HOSTS) + [CROSSTALK, "accept", "-o", "run.h5", "--force", "--prometheus", "prom",
                            "--only", "nothing"], status=2)
    assert report()["passed"] and "crosstalk_accept_passed 0" in Path("prom").read_text()


def test_a_soak_repeats_every_stage_and_keeps_what_failed_once():
    poller = ("echo switch,port,PFCSent,rx_errors;"
              "echo leaf0,h1-leaf0,$(date +%s),$(ls | grep -c ^polled); touch polled")
    done = call(lab("fat-tree:hosts=2,leaves=1,rate=25Mbps") + [
        CROSSTALK, "accept", "-o", "run.h5", "--json", "--soak", "7s", "--switch-counters", poller],
        status=1)
    verdict = json.loads(done.stdout)
    assert errors_of(verdict) == [("link-errors", "h1-leaf0")]
    evidence = verdict["findings"][0]["evidence"]
    assert evidence["passes_failed"] == 1 and report()["complete"]
