"""`accept` and `doctor` on hosts with GPUs, which are the double's."""
import json
from pathlib import Path

import pytest

from benchmarks.launch import CROSSTALK, lab
from gpu_double import gpu_double, on_double  # noqa: F401
from harness import call, findings_of, mpirun, report

HOSTS = "rail-optimized:hosts=2,nics=2,spines=1,rate=50Mbps"
OUTPUTS = {"--junit": "junit.xml", "--prometheus": "metrics.prom", "--drain": "drain",
           "--html": "page.html"}


def accept(*words, status=1, **variables):
    """Whatever the GPUs do, the links are tested and every output is written."""
    outputs = [word for option in OUTPUTS.items() for word in option]
    done = on_double(lab(HOSTS, "--rdma") + [CROSSTALK, "accept", "-o", "run.h5", "--json",
                                             *outputs, *words],
                     status, **{"FAKE_GPUS": 2, **variables})
    verdict = json.loads(done.stdout)
    assert verdict["links_covered"] == verdict["links"] == 6
    assert all(Path(name).exists() for name in OUTPUTS.values())
    assert report()["answer"][0].startswith("FAIL" if status else "PASS")
    return verdict


def only_error(result):
    [error] = [finding for finding in result["findings"] if finding["severity"] == "error"]
    return error


def gpus_in_nccl(verdict):
    [finding] = findings_of(verdict, "nccl-allreduce")
    return finding["evidence"]["gpus"]


def doctor(launcher=(), status=1, **variables):
    return json.loads(on_double([*launcher, CROSSTALK, "doctor", "--json"], status,
                                **variables).stdout)


@pytest.mark.parametrize("gpus", [2, 1], ids=["a GPU for each rank", "more ranks than GPUs"])
def test_healthy_hosts_pass_with_nccl_on_every_gpu(namespaces, gpus):
    verdict = accept(status=0, FAKE_GPUS=gpus)
    assert gpus_in_nccl(verdict) == 2 * gpus
    assert not [what for what in verdict["untested"] if "GPU" in what or "NCCL" in what]


def test_a_driver_that_is_not_ready_fails_every_host(namespaces):
    verdict = accept(FAKE_FAULT="notready")
    error = only_error(verdict)
    assert error["code"] == "gpu-unusable" and verdict["drain"] == ["h0", "h1"]
    assert "system not yet initialized (cudaErrorSystemNotReady, 802)" in error["summary"]


def test_a_busy_gpu_is_named_and_the_rest_are_tested(namespaces):
    verdict = accept(FAKE_FAULT="busy@1")
    error = only_error(verdict)
    assert error["code"] == "gpu-unusable" and verdict["drain"] == ["h0"]
    assert "h0: GPU 0000:43:00.0" in error["summary"] and "busy" in error["summary"]
    assert gpus_in_nccl(verdict) == 3


@pytest.mark.parametrize("fault, reason", [
    ("initFail", "no socket interface found"),
    ("ptx", "cudaErrorUnsupportedPtxVersion"),
    ("initHang", "connecting NCCL did not end within 6"),
    ("wrongSum@2", "of NCCL's sum is wrong"),
    ("remoteError@3", "rank 3 on h1 (mlx5_1:1): NCCL cannot finish a collective: remote process")])
def test_nccl_fails_beside_the_fabrics_results(namespaces, fault, reason):
    verdict = accept("--set", "timeout=6s", FAKE_FAULT=fault)
    error = only_error(verdict)
    assert error["code"] == "nccl-failed" and reason in error["summary"]
    assert verdict["drain"] == [] and len(report()["arms"]) == 3, "the collectives ran after it"


def test_doctor_runs_a_kernel_on_each_gpu():
    checkup = doctor(mpirun(3), status=0, FAKE_GPU_PCI="0000:0A:00.0,0000:0B:00.0", FAKE_GUARD=1)
    assert [fact["name"] for fact in checkup["facts"] if fact["value"] == "ran a kernel"] == [
        "GPU 0000:0a:00.0", "GPU 0000:0b:00.0"]


@pytest.mark.parametrize("variables, reason", [
    ({"FAKE_FAULT": "notready"}, "nvidia-fabricmanager"),
    ({"FAKE_FAULT": "ptx"}, "update the driver"),
    ({"FAKE_FAULT": "noKernel"}, "a kernel gave a wrong result"),
    ({"FAKE_FAULT": "countHang", "CROSSTALK_GPU_TIMEOUT": "1s"}, "starting CUDA did not end"),
    ({"FAKE_FAULT": "kernelHang", "CROSSTALK_GPU_TIMEOUT": "1s"}, "first kernel did not end")])
def test_doctor_says_why_a_gpu_cannot_be_used(variables, reason):
    error = only_error(doctor(**variables))
    assert error["code"] == "gpu-unusable" and reason in error["summary"]


def test_gpus_on_the_bus_must_work_unless_the_user_hides_them():
    sysfs = Path("sys").resolve()
    gpu = sysfs / "bus/pci/devices/0000:1b:00.0"
    gpu.mkdir(parents=True)
    doctor(status=0, CROSSTALK_SYSFS=sysfs, FAKE_GPUS=0)
    (gpu / "vendor").write_text("0x10de\n")
    (gpu / "class").write_text("0x030200\n")
    assert "cudaErrorNoDevice" in only_error(doctor(CROSSTALK_SYSFS=sysfs, FAKE_GPUS=0))["summary"]
    doctor(status=0, CROSSTALK_SYSFS=sysfs, CUDA_VISIBLE_DEVICES="")


def test_the_program_itself_has_no_double():
    assert "gpu_double" not in call(["readelf", "--dynamic", "--symbols", CROSSTALK]).stdout
