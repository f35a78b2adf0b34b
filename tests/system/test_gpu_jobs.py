"""Jobs on GPU memory and `nccl:` jobs, on the double."""
import json
import re

import pytest

from benchmarks.launch import lab
from gpu_double import gpu_double, on_double  # noqa: F401
from harness import (assert_every_arm_measured, complaints, findings_of, jobs_of, mpirun,
                     run_words)

ALLREDUCE = "nccl:allreduce,name=j,size=4KiB"
COLLECTIVES = "pattern=nccl:allreduce,nccl:reduce-scatter,nccl:allgather,nccl:alltoall"


def run(launcher, job, *words, status=0, settings=None, **variables):
    return on_double(launcher + run_words("--json", "--force", *words, jobs=[job],
                                          **(settings or {})),
                     status, **{"FAKE_GUARD": 1, "FAKE_TRACE": 1, **variables})


def alone(done):
    return jobs_of(json.loads(done.stdout))["j"]["alone"]


def calls_of(done, rank=0):
    """Each as what was called, and the number of collectives that it was queued behind."""
    return re.findall(rf"gpu double: rank {rank}: ([\w -]+) behind=(\d+)", done.stderr)


def test_gpu_memory_crosses_nics_and_ipc_and_is_released_in_order(namespaces):
    """The double aborts if a buffer is freed while a peer has it mapped."""
    done = run(lab("rail-optimized:hosts=2,nics=2,spines=1,rate=50Mbps", "--rdma"),
               "name=j,size=100003", "--compare", "pattern=rail-allreduce,all-to-all",
               "--compare", "memory=cuda,cuda-staged", FAKE_GUARD=0)
    assert_every_arm_measured(json.loads(done.stdout), 4)


def test_a_steered_job_fails_if_nccl_connects_no_qp_between_its_pairs(namespaces):
    done = run(lab("fat-tree:hosts=4,leaves=2,spines=2,rate=50Mbps", "--rdma"),
               "nccl:alltoall,size=4KiB,paths=disjoint", "--verbose", status=3, FAKE_GUARD=0)
    assert "flows steered apart went" in done.stderr
    assert "nccl connected no QP from mlx5_0:1 to rank" in complaints(done.stderr)[0]


def test_collectives_are_aligned_floats_and_queued_back_to_back():
    done = run(mpirun(3), "name=j,size=100007", "--compare", COLLECTIVES, FAKE_COLL_US=5000)
    result = json.loads(done.stdout)
    assert_every_arm_measured(result, 4)
    assert {call for call, _ in calls_of(done)} == {
        "allreduce float aligned", "reduce-scatter float aligned", "allgather integer aligned",
        "group aligned"}
    assert {behind for _, behind in calls_of(done)} == {"0", "1"}
    assert re.findall(r"unfinished=(\d+)", done.stderr) == ["0"] * 3
    rounded = " ".join(finding["summary"] for finding in findings_of(result, "size-rounded"))
    assert "100000 bytes in place of 100007" in rounded and "99984 bytes" in rounded


@pytest.mark.parametrize("compute", ["0s", "5ms"])
def test_the_time_to_queue_a_collective_is_not_transfer(compute):
    figures = alone(run(mpirun(2), f"{ALLREDUCE},compute={compute}", FAKE_ENQUEUE_US=50000,
                        FAKE_COLL_US=2000, settings={"min_iterations": 10}))
    assert figures["mean_s"] > 0.045 and 0.002 <= figures["transfer_s"] < 0.025


def test_queueing_is_hidden_behind_a_longer_collective():
    figures = alone(run(mpirun(2), ALLREDUCE, FAKE_ENQUEUE_US=40000, FAKE_COLL_US=80000))
    assert 0.08 <= figures["transfer_s"] <= figures["mean_s"] < 0.11


def test_a_rank_that_spins_yields_its_only_cpu_to_the_proxy():
    """One that did not would poll through a whole time slice for each of the proxy's steps."""
    done = run(mpirun(2, "--bind-to", "hwthread:overload-allowed"), ALLREDUCE, FAKE_PROXY=20,
               settings={"wait": "poll"})
    counts = re.findall(r"hand_offs=(\d+) failed_queries=(\d+)", done.stderr)
    assert len(counts) == 2
    assert all(int(polls) < 500 * int(hand_offs) for hand_offs, polls in counts), counts


def test_ranks_share_a_gpu_only_as_hosts_of_their_own():
    refused = run(mpirun(2), ALLREDUCE, status=2, FAKE_GPUS=1)
    assert "two share 0000:1b:00.0" in complaints(refused.stderr)[0]
    alike = run(mpirun(2), ALLREDUCE, status=3, FAKE_GPUS=1, NCCL_HOSTID="same")
    assert "Duplicate GPU detected" in complaints(alike.stderr)[0]
    own = ["sh", "-c", 'NCCL_HOSTID=$OMPI_COMM_WORLD_RANK exec "$0" "$@"']
    assert alone(run(mpirun(2) + own, ALLREDUCE, FAKE_GPUS=1))["iterations"] >= 5


def test_each_traffic_class_gets_its_own_communicator():
    done = run(mpirun(2), ALLREDUCE, "--compare", "traffic_class=106,138", NCCL_IB_TC=-1)
    assert re.findall(r"rank 1: connect traffic_class=(\d+)", done.stderr) == ["106", "138"]


@pytest.mark.parametrize("variables, reason", [
    ({"NCCL_IB_TC": 41}, "NCCL would use NCCL_IB_TC=41"),
    ({"FAKE_NCCL_VERSION": 22105}, "loaded 2.21.5")])
def test_a_traffic_class_that_nccl_would_ignore_is_refused(variables, reason):
    done = run(mpirun(2), ALLREDUCE + ",traffic_class=106", status=2, **variables)
    assert reason in complaints(done.stderr)[0]


@pytest.mark.parametrize("job, fault, status, reason", [
    (ALLREDUCE, "initHang", 3, "connecting NCCL did not end within 2"),
    (ALLREDUCE, "connectHang", 3, "first collective did not end within 2"),
    (ALLREDUCE, "initFail@1", 3, "no socket interface found"),
    (ALLREDUCE, "collHang@1", 3, "job j has waited"),
    (ALLREDUCE, "remoteError@1", 3, "Got completion with status=12"),
    (ALLREDUCE, "wrongSum@1", 3, "byte 2048 of the sum over all ranks is wrong at rank 1"),
    (ALLREDUCE, "busy@1", 2, "GPU 0000:43:00.0 cannot be used: CUDA-capable device(s) is/are busy"),
    ("all-to-all,size=1k,memory=cuda", "ipc", 2, "cudaErrorPeerAccessUnsupported")])
def test_a_run_ends_with_the_reason(job, fault, status, reason):
    done = run(mpirun(2), job, status=status, FAKE_FAULT=fault, FAKE_TRACE=0,
               settings={"timeout": "2s"})
    assert reason in complaints(done.stderr)[0]
