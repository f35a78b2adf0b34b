"""`doctor`, `accept` and `run` on the profiles of real machines."""
import json
from dataclasses import replace

import pytest

from benchmarks.launch import CROSSTALK, lab
from gpu_double import ON_DOUBLE
from harness import (ANY_HOST_SPEED, about, call, codes_of, errors_of, findings_of, measure,
                     require, table)
from machines import (RATE, ZERO_GID, Cluster, Machine, Port, broadcom, cloud_vm, dgx,
                      frontend_port, hgx, macvlan_pod, sixteen_ports, sriov_pod, write)

pytestmark = pytest.mark.usefixtures("namespaces")

PROFILES = [dgx, hgx, cloud_vm, sriov_pod, macvlan_pod, sixteen_ports, broadcom]
ACCEPT = ["accept", "-o", "run.h5", ANY_HOST_SPEED]


def answer(launcher, words, status=0, program=(CROSSTALK,)):
    done = call([*launcher, *program, *words, "--json"], None, timeout=240)
    assert done.stdout, done.stderr
    assert done.returncode == status, done.stdout[-3000:]
    return json.loads(done.stdout)


def only_cause_in(result):
    """A port that cannot be used also stops the trial job, which says so in the same words."""
    errors = [each for each in result["findings"] if each["severity"] == "error"]
    [cause] = [each for each in errors if each["code"] != "cannot-run"]
    assert all(cause["summary"].partition(": ")[2] in each["summary"] for each in errors)
    return cause


def facts_of(checkup, name):
    return {fact["subject"]: fact["value"] for fact in checkup["facts"] if fact["name"] == name}


@pytest.mark.parametrize("profile", PROFILES)
def test_a_healthy_machine_passes_on_exactly_its_compute_ports(profile):
    cluster = profile()
    launcher = cluster.launcher()
    compute = {f"h{index}/{name}:1" for index, host in enumerate(cluster.hosts)
               for name in host.compute_ports}
    gpus = ",".join(f"0000:{bus:02x}:00.0" for bus in cluster.hosts[0].gpus)
    program = ["env", f"FAKE_GPU_PCI={gpus}", str(ON_DOUBLE)] if gpus else [CROSSTALK]
    require(not gpus or ON_DOUBLE.exists(), "the GPU double is not built")
    checkup = answer(launcher, ["doctor"], program=program)
    assert "gpu-far" not in codes_of(checkup)
    assert set(facts_of(checkup, "taken because")) == compute
    assert len(facts_of(checkup, "left because")) + len(compute) == sum(
        len(host.ports) for host in cluster.hosts)

    verdict = answer(launcher, ACCEPT, program=program)
    assert verdict["passed"] and verdict["links_covered"] >= len(compute)
    ranks = table("ranks")
    assert sorted(f"{host}/{device}:1" for host, device
                  in zip(ranks["host"], ranks["rdma_device"])) == sorted(compute)
    assert set(ranks["firmware"]) == {"28.43.1014"}
    assert set(ranks["driver"]) == {cluster.hosts[0].ports[0].driver}
    if gpus:
        assert findings_of(verdict, "nccl-allreduce")[0]["evidence"]["gpus"] == 16
        assert set(ranks["gpu_model"]) == {"GPU double"}


def dead_rail():
    return dgx().launcher([f"down:h{host}/3-leaf3" for host in range(2)])


def slow_rail():
    cluster = dgx().change([0, 1], "mlx5_9", rate=f"{RATE / 4000} Gb/sec")
    return cluster.launcher([f"slow:h{host}/5-leaf5=25%" for host in range(2)])


def dead_cable():
    return hgx().launcher(["down:h1/6-leaf6"])


def lost_function():
    cluster = cloud_vm()
    cluster.hosts[2] = replace(cluster.hosts[2], ports=cluster.hosts[2].ports[:2])
    return cluster.launcher()


def function_without_address():
    return sriov_pod().change([1], "mlx5_5", **{"gids/0": ZERO_GID}).launcher()


def dead_last_port():
    return sixteen_ports().launcher(["down:h0/15-leaf15"])


def slow_pod():
    return macvlan_pod().launcher(["slow:h2/0-leaf0=50%"])


def slow_thor():
    return broadcom().launcher(["slow:h1/1-leaf1=50%"])


@pytest.mark.parametrize("faulty, part, code, drain", [
    (dead_rail, "Rail 3 (mlx5_5:1)", "link-down", []),
    (slow_rail, "Rail 5 (mlx5_9:1)", "config-mismatch", []),
    (dead_cable, "h1 mlx5_8", "link-down", ["h1"]),
    (lost_function, "h2: it has 1 fabric port, and most hosts have 2: ", "nic-missing", ["h2"]),
    (function_without_address, "h1/mlx5_5:1", "no-gid", ["h1"]),
    (dead_last_port, "h0 mlx5_16", "link-down", ["h0"]),
    (slow_pod, "h2 mlx5_0", "slow-link", ["h2"]),
    (slow_thor, "h1 bnxt_re1", "slow-link", ["h1"])])
def test_a_faulty_machine_fails_with_that_part_and_no_other(faulty, part, code, drain):
    launcher = faulty()
    verdict = answer(launcher, ACCEPT, status=1)
    error = only_cause_in(verdict)
    assert (error["code"], verdict["drain"]) == (code, drain)
    assert error["summary"].startswith(part) and len(error["subjects"]) == (1 if drain else 2)
    if code != "slow-link":  # which only traffic shows
        found = only_cause_in(answer(launcher, ["doctor"], status=1))
        assert (found["code"], len(found["subjects"])) == (code, len(error["subjects"]))
        assert all(each.split("/")[-1].removesuffix(":1") in part for each in found["subjects"])


def two_ports(hosts=3, *others):
    return Cluster([Machine([Port(f"mlx5_{nic}", 0x11 + nic, nic) for nic in range(2)]
                            + list(others))] * hosts)


def test_ports_that_no_rank_has_fail_an_acceptance_and_drain_nothing():
    launcher = two_ports(2, frontend_port("mlx5_2", 0x13, share=1)).launcher()
    verdict = answer(launcher, ACCEPT, status=1)
    assert errors_of(verdict) == [("nic-untested", "h0/mlx5_2:1", "h1/mlx5_2:1")]
    assert verdict["drain"] == []
    assert answer([*launcher, "env", "NCCL_IB_HCA=^mlx5_2"], ACCEPT + ["--force"])["passed"]


def test_a_run_takes_nccls_settings_from_its_file_and_records_them(tmp_path):
    write(tmp_path / ".nccl.conf", "NCCL_IB_TC=41\nNCCL_IB_HCA==mlx5_1\nNCCL_IB_GID_INDEX=7")
    launcher = [*macvlan_pod().launcher(), "env", f"HOME={tmp_path}"]
    measure(launcher, jobs=["ring-allreduce,size=16KiB"], min_iterations=1)
    assert set(table("ranks")["rdma_device"]) == {"mlx5_1"}
    assert list(table("jobs")["traffic_class"]) == [41]
    assert about()["env.NCCL_IB_GID_INDEX"] == "7"

    write(tmp_path / ".nccl.conf", "NCCL_IB_GID_INDEX=9")
    [no_gid, *_] = findings_of(answer(launcher, ["doctor"], status=1), "no-gid")
    assert "has no GID 9" in no_gid["summary"]


def test_buffers_that_cannot_be_put_beside_their_nic_are_reported(tmp_path):
    launcher = two_ports(2).launcher()
    write(tmp_path / "machines/h1/devices/0000:12:00.0/numa_node", 63)
    result = measure(launcher, jobs=["ring-allreduce,size=16KiB"], min_iterations=1)
    assert [each["subjects"] for each in findings_of(result, "numa-far")] == [["h1/mlx5_1:1"]]
    assert list(table("ranks")["memory_node_valid"]) == [1, 1, 1, 0]


def test_one_host_alone_shows_its_slow_dead_and_erring_ports(tmp_path):
    errors = {"counters/symbol_error": 41000, "counters/link_downed": 2}
    up = {"state": "4: ACTIVE", "link_layer": "InfiniBand", "rate": "400 Gb/sec",
          "gids/0": "fe80::1"}
    ports = [up, up | errors, up | {"rate": "200 Gb/sec"}, up | {"state": "1: DOWN"}]
    Cluster([Machine([Port(f"mlx5_{index}", 0x11 + index, files=files)
                      for index, files in enumerate(ports)])]).launcher()
    checkup = answer(["env", f"CROSSTALK_SYSFS={tmp_path}/machines/h0"], ["doctor"], status=1)
    named = {each["code"]: each["subjects"][0].split("/")[-1] for each in checkup["findings"]}
    assert named.items() >= {"link-errors": "mlx5_1:1", "config-mismatch": "mlx5_2:1",
                             "link-down": "mlx5_3:1"}.items()
    assert "link_downs 2, symbol_errors 41000" in facts_of(checkup, "error counters").values()


@pytest.mark.parametrize("setting, status", [("NCCL_ALGO=Tree", 1), ("UCX_TLS=tcp", 0)])
def test_a_variable_that_one_host_has_is_a_mismatch(setting, status):
    launcher = lab("fat-tree:hosts=3,leaves=1,rate=10Mbps") + [
        "sh", "-c", f'[ "$(hostname)" != h1 ] || export {setting}; exec "$0" "$@"']
    [mismatch] = findings_of(answer(launcher, ["doctor"], status), "config-mismatch")
    assert mismatch["subjects"] == ["h1"] and setting.split("=")[0] in mismatch["summary"]


def test_without_rdma_each_rank_takes_an_interface_of_its_own():
    launcher = lab("rail-optimized:hosts=2,nics=2,spines=1,rate=100Mbps")
    result = measure([*launcher, "env", "-u", "CROSSTALK_NIC", "-u", "CROSSTALK_FABRIC"],
                     jobs=["ring-allreduce,size=1MiB"], min_iterations=1)
    assert list(table("ranks")["nic"]) == ["fab0", "fab1"] * 2
    assert "nic-shared" not in codes_of(result)
