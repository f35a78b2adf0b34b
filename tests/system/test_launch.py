"""How ranks come together: the control NIC, their arguments, their containers, and Slurm."""
import json
import os
import re
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, ROOT, lab
from harness import (about, assert_every_arm_measured, call, codes_of, complaints, findings_of,
                     measure, mpirun, run_words, started)

FABRIC = "fat-tree:hosts=3,leaves=1,rate=50Mbps"
RING = ["ring-allreduce,name=a,size=64KiB"]
VARIABLE = "CROSSTALK_CONTROL_NIC"
in_lab = pytest.mark.usefixtures("namespaces")


def by_host(**scripts):
    """Runs a line of shell on each named host, or on `others`, and then the program."""
    cases = "".join(f"{'*' if host == 'others' else host}) {script};; "
                    for host, script in scripts.items())
    return ["sh", "-c", f'case $(hostname) in {cases}esac; exec "$@"', "sh"]


def refusal(command):
    [message] = complaints(call(command, status=2, timeout=60).stderr)
    return message


def recorded_variables():
    return {key[4:]: value for key, value in about().items() if key.startswith("env.")}


@in_lab
def test_a_control_nic_set_only_where_mpirun_starts_is_refused_with_the_fix():
    message = refusal(lab(FABRIC) + by_host(h0=":", others=f"unset {VARIABLE}")
                      + run_words(jobs=RING))
    assert "is set on h0, but not on h1, h2" in message and f"-x {VARIABLE}" in message


@in_lab
def test_the_fix_is_also_given_where_mpi_cannot_start_for_that():
    over_ucx = "export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any"
    done = call(lab(FABRIC) + by_host(h0=":", others=f"unset {VARIABLE}; {over_ucx}")
                + run_words(jobs=RING), status=None, timeout=60)
    assert f"-x {VARIABLE}" in complaints(done.stderr)[0] and not Path("run.h5").exists()


@in_lab
def test_a_flag_on_some_hosts_and_a_variable_on_others_get_past_a_dead_link():
    command = lab(FABRIC, faults=["down:h2-leaf0"]) + by_host(
        h1=f'unset {VARIABLE}; set -- "$@" --control-nic mgmt0 --nic fab0')
    result = measure(command, jobs=["pingpong,size=64KiB,ranks=0-1"])
    assert result["complete"] and "mpi-on-fabric" not in codes_of(result)


@in_lab
def test_a_job_named_mpi_train_over_tcp_obeys_the_variable_and_the_users_settings_return():
    users = {"OMPI_MCA_btl_tcp_if_include": "fab0", "FI_PROVIDER": "verbs"}
    command = lab(FABRIC, faults=["down:h2-leaf0"]) + ["env", *map("=".join, users.items())]
    result = measure(command, jobs=["pingpong,name=mpi-train,size=64KiB,ranks=0-1,transport=tcp"])
    assert result["complete"] and "mpi-on-fabric" not in codes_of(result)
    assert users.items() <= recorded_variables().items()
    assert "UCX_NET_DEVICES" not in recorded_variables()


@in_lab
def test_a_scenario_on_the_first_hosts_disk_alone_does_not_split_the_ranks():
    Path("elsewhere").mkdir()
    command = lab(FABRIC) + by_host(h0=":", others="cd elsewhere")
    scenario = '[[job]]\nname = "a"\npattern = "ring-allreduce"\nsize = "64KiB"\n'
    Path("my.toml").write_text(scenario)
    assert measure(command, "my.toml")["complete"]
    Path("my.toml").write_text(scenario + 'transport = "mpi"\n')
    assert "h1, h2 could not read" in refusal(command + run_words("my.toml", output="other.h5"))


@in_lab
@pytest.mark.parametrize("setting, place", [("exclude=lo,mgmt0", "environment"),
                                            ("exclude=lo,mgmt0", "file"), ("include=fab0", "file")])
def test_the_control_nic_replaces_a_sites_list_of_interfaces(setting, place):
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text(f"btl_tcp_if_{setting}\n" * (place == "file"))
    site = ["env", "-u", "OMPI_MCA_btl_tcp_if_include", f"HOME={os.getcwd()}",
            *[f"OMPI_MCA_btl_tcp_if_{setting}"] * (place == "environment")]
    # With a dead link, the ranks meet only if MPI is off the fabric.
    done = call(lab(FABRIC, faults=["down:h2-leaf0"]) + site + [CROSSTALK, "doctor", "--json"],
                status=1, timeout=60)
    assert "h2/fab0" in done.stdout


@in_lab
def test_auto_takes_the_default_route_and_a_control_nic_on_the_fabric_is_noted():
    by_fabric = by_host(others="ip route replace default dev fab0")
    result = measure(lab(FABRIC) + by_fabric, "--control-nic", "auto", jobs=RING)
    assert "one of the NICs under test" in findings_of(result, "mpi-on-fabric")[0]["summary"]


@in_lab
@pytest.mark.parametrize("options, variables, expected", [
    (["--rdma"], [], "=mgmt0"), ([], [], "=fab0"), (["--rdma"], ["NCCL_IB_DISABLE=1"], "=fab0"),
    (["--rdma"], ["NCCL_SOCKET_IFNAME=ib"], "ib"), (["--rdma"], ["NCCL_CONF_FILE=nccl.conf"], "")])
def test_nccl_gets_the_control_nic_only_if_its_payload_has_rdma(options, variables, expected):
    Path("nccl.conf").write_text("NCCL_SOCKET_IFNAME=ib\n")
    # The command inherits rank 0's environment as NCCL would find it.
    command = 'printf %s "$NCCL_SOCKET_IFNAME" >seen.new; mv seen.new seen'
    measure(lab(FABRIC, *options) + ["env", *variables], "--switch-counters",
            f"{command}; cat /run/crosstalk/switches.csv", jobs=RING)
    assert Path("seen").read_text() == expected


def test_an_unknown_control_nic_is_refused_by_its_source():
    done = call([CROSSTALK, "doctor"], status=2, env={**os.environ, VARIABLE: "nosuch0"})
    assert re.search(f"{VARIABLE}, on .*nosuch0", done.stderr)


@in_lab
def test_doctor_names_a_dead_port():
    command = lab("rail-optimized:hosts=4,nics=2,spines=2,rate=100Mbps", faults=["down:h2/1-leaf1"])
    result = json.loads(call(command + [CROSSTALK, "doctor", "--json"], 1, timeout=60).stdout)
    assert [finding["subjects"] for finding in findings_of(result, "link-down")] == [["h2/fab1"]]


@in_lab
def test_doctor_ends_and_names_a_host_whose_driver_never_answers():
    Path("counters").mkdir()
    os.mkfifo("counters/fab0")
    done = call(lab(FABRIC) + by_host(h1="export CROSSTALK_LAB_COUNTERS=counters")
                + [CROSSTALK, "doctor", "--set", "timeout=1s"], status=3, timeout=60)
    assert "wait for rank 1 on h1 (fab0), which is checking its host" in complaints(done.stderr)[0]
    assert os.listdir() == ["counters"]


@in_lab
def test_ranks_whose_first_messages_are_lost_say_so():
    command = lab("fat-tree:hosts=2,leaves=2,spines=1,rate=50Mbps", faults=["down:leaf0-spine0"])
    with started(command + ["env", "-u", VARIABLE, CROSSTALK, "doctor"]) as doctor:
        line = next(line for line in doctor.stderr if "first messages" in line)
    assert "--control-nic" in line


@pytest.mark.parametrize("words, other, difference", [
    (["run", "-o", "x.h5", "--job", "incast,size=1M"],
     ["run", "-o", "x.h5", "--job=incast,size=2M"],
     r"--job is 'incast,size=1M' for ranks 0, 1 \(on .*\), 'incast,size=2M' for rank 2 \(on "),
    (["accept", "-o", "x.h5"], ["accept", "--all-pairs", "--output", "x.h5"],
     r": --all-pairs is not given for ranks 0, 1 [^;]* given for rank 2 [^;]*; give"),
    (["doctor", "--set", "mtu=1024"], ["doctor"], "--set is 'mtu=1024' .* not given for rank 2"),
    (["doctor"], ["accept", "-o", "x.h5"], "the command is 'doctor' .* 'accept' for rank 2"),
    (["doctor"], ["doctor", "--jsno"], "--jsno")])
def test_ranks_with_different_arguments_are_refused(words, other, difference):
    message = refusal(mpirun(2) + [CROSSTALK, *words, ":", "-np", "1", CROSSTALK, *other])
    assert re.search(difference, message) and not os.listdir()


@in_lab
def test_ranks_in_user_namespaces_of_their_own_share_memory_and_say_how():
    command = lab("rail-optimized:hosts=2,nics=2,spines=1,rate=50Mbps") + by_host(
        h1='set -- unshare --user --map-root-user "$@"')
    result = measure(command, jobs=RING)
    assert_every_arm_measured(result, 1, iterations=1)
    assert findings_of(result, "memory-by-socket")[0]["subjects"] == ["h1"]


@in_lab
def test_a_program_with_one_sided_calls_runs_in_the_lab():
    done = call(lab(FABRIC) + [str(BUILD / "tests/plain_mpi"), "one-sided"], timeout=60)
    assert sorted(done.stdout.splitlines()) == ["0 h0 3", "1 h1 3", "2 h2 3"]


def srun_of(script, gpus=(), **variables):
    """What a batch script asks of srun on a node of 96 CPUs, whose `gpus` have these CPU masks."""
    addresses = [f"0000:{0x1a + 0x20 * gpu:02x}:00.0" for gpu in range(len(gpus))]
    for address, mask in zip(addresses, gpus):
        Path("sys/bus/pci/devices", address).mkdir(parents=True)
        Path("sys/bus/pci/devices", address, "local_cpus").write_text(mask + "\n")
    listing = "".join(f"echo 0000{address.upper()}\n" for address in addresses)
    for name, text in {"srun": f'echo "${VARIABLE}" "$@"', "crosstalk": "",
                       "nvidia-smi": listing}.items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    slurm = {"SLURM_JOB_ID": "7", "SLURM_CPUS_ON_NODE": "96", "SLURM_NTASKS_PER_NODE": "8",
             "CROSSTALK_SYSFS": "sys", "PATH": f"{os.getcwd()}:/usr/bin:/bin", **variables}
    done = call(["bash", str(ROOT / f"packaging/slurm/{script}.sbatch")], env=slurm)
    return done.stdout.split(" ")


@pytest.mark.parametrize("script", ["accept", "interference"])
def test_a_batch_script_gives_tasks_all_gpus_the_cores_beside_their_own_and_a_control_nic(script):
    words = srun_of(script, ["ffffffff,ffff0000,00000000", "00000000,0000ffff,ffffffff"],
                    SLURM_GPUS_ON_NODE="2")
    assert words[0] == "auto" and "--gpus-per-node=2" in words
    assert "--cpu-bind=mask_cpu:0xffffffffffff000000000000,0x000000000000ffffffffffff" in words


@pytest.mark.parametrize("script", ["accept", "interference"])
def test_without_gpus_a_batch_script_spreads_tasks_over_all_cores(script):
    words = srun_of(script, **{VARIABLE: "eno1"})
    assert words[0] == "eno1" and not [word for word in words if "gpu" in word]
    assert {"--cpus-per-task=12", "--distribution=block:block"} < set(words)
