"""mlx5 bonds of two cables, on the lab's emulated RoCE NICs."""
import json
from pathlib import Path

import pytest

from benchmarks.launch import CROSSTALK, lab
from harness import ANY_HOST_SPEED, SWITCHES, accept, call, codes_of, errors_of, measure, table

pytestmark = pytest.mark.usefixtures("namespaces")

TWO_LEAVES = "dual-plane:hosts=4,nics=1,rate=20Mbps"
# As on a real cluster, where only the ports tell their rates.
NO_FABRIC_FILE = ["env", "-u", "CROSSTALK_FABRIC", "-u", "CROSSTALK_LAB"]


def one_leaf(last_rate="20Mbps"):
    """No trace tells a host's two cables apart, and the switch hashes the way down by itself."""
    rates = ["20Mbps"] * 7 + [last_rate]
    Path("bonds.toml").write_text(
        '[[switch]]\nname = "leaf0"\n' +
        "".join(f'[[host]]\nname = "h{host}"\n' for host in range(4)) +
        "".join(f'[[link]]\nfrom = "h{cable // 2}"\nto = "leaf0"\nrate = "{rate}"\n'
                for cable, rate in enumerate(rates)))
    return "bonds.toml"


def doctor(launcher, status):
    return json.loads(call(launcher + [CROSSTALK, "doctor", "--json"], status).stdout)


def test_queue_pairs_without_a_flow_label_take_the_members_in_turn():
    measure(lab("dual-plane:hosts=2,nics=1,rate=20Mbps", "--rdma"), *SWITCHES, paths="native",
            flows=2, trials=4, min_iterations=1, jobs=["pipeline,size=128KiB"])
    assert set(table("ranks")["rdma_device"]) == {"mlx5_bond_0"}
    counters, samples = table("counters"), table("counter_samples")
    for cable in ("h0-leaf0", "h0-leaf1"):
        is_its = (counters["nic"] == cable) & (counters["meaning"] == "switch_bytes_in")
        [row] = is_its.nonzero()[0]
        for phase in range(4):
            values = samples["value"][(samples["counter"] == row) & (samples["phase"] == phase)]
            assert values[-1] - values[0] > 50_000


def test_a_healthy_bond_passes():
    launcher = lab(one_leaf(), "--rdma") + NO_FABRIC_FILE
    doctor(launcher, status=0)
    verdict = accept(launcher, ANY_HOST_SPEED, status=0)
    assert "bond-underused" not in codes_of(verdict)
    assert verdict["links_covered"] == verdict["links"] == 8
    assert not any("bond" in what for what in verdict["untested"])
    pairs = table("pairs")
    assert set(pairs["line_rate_bps"][pairs["rate_bps"] > 0]) == {20e6}
    assert list(pairs["test"]).count("bond") >= 8


def test_a_slow_member_is_named_with_no_fabric_file():
    launcher = lab(one_leaf(), "--rdma", faults=["slow:h2-leaf0#1=50%"]) + NO_FABRIC_FILE
    verdict = accept(launcher, ANY_HOST_SPEED)
    assert errors_of(verdict) == [("slow-link", "h2/ens1f1")] and verdict["drain"] == ["h2"]


def test_a_dead_member_is_named():
    verdict = accept(lab(TWO_LEAVES, "--rdma", faults=["down:h1-leaf0"]), ANY_HOST_SPEED)
    assert errors_of(verdict) == [("link-down", "h1/ens1f0")] and verdict["drain"] == ["h1"]


def test_doctor_names_a_member_that_negotiated_a_lower_speed():
    checkup = doctor(lab(one_leaf("10Mbps"), "--rdma") + NO_FABRIC_FILE, status=1)
    assert errors_of(checkup) == [("config-mismatch", "h3/ens1f1")]
