"""GPU buffers and NCCL. `scripts/test -m gpu` runs these alone."""
import pytest

from benchmarks.launch import CROSSTALK
from harness import SCHEDULED, ask, assert_every_arm_measured, call, jobs_of, measure, mpirun

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def host():
    facts = {fact["name"]: fact for fact in ask("doctor", status=None)["facts"]}
    if facts["GPU"]["value"] is None:
        pytest.skip(facts["GPU"]["absent_because"])
    return facts


@pytest.mark.parametrize("carriage", ["memory=cuda", "memory=cuda-staged,transport=tcp",
                                      "memory=cuda-staged,transport=mpi"])
def test_every_pattern_runs_with_a_checked_payload(host, carriage):
    result = measure(mpirun(3), "--compare", "pattern=" + ",".join(SCHEDULED),
                     "--compare", "size=2,1500007", jobs=[f"name=j,{carriage}"], duration="10ms")
    assert_every_arm_measured(result, 2 * len(SCHEDULED))


def test_doctor_allocates_gpu_memory(host):
    call([CROSSTALK, "doctor", "--set", "memory=cuda-staged", "--set", "transport=tcp"])


def test_nccls_collectives_run_and_are_timed(host):
    if int(host["number of visible GPUs"]["value"]) < 2:
        pytest.skip("NCCL needs a GPU for each of two ranks")
    patterns = "nccl:allreduce,nccl:reduce-scatter,nccl:allgather,nccl:alltoall"
    result = measure(mpirun(2), "--compare", f"pattern={patterns}", "--compare", "size=1k,256M",
                     jobs=["name=j"])
    assert_every_arm_measured(result, 8)
    times = [jobs_of(result, arm)["j"]["alone"]["transfer_s"] for arm in range(8)]
    assert all(large > 2 * small for small, large in zip(times[::2], times[1::2]))
