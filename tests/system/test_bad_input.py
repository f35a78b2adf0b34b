"""One message, from one rank, before any traffic; status 2; and no rank hangs."""
import re
from pathlib import Path

import pytest

from benchmarks.launch import CROSSTALK
from harness import call, complaints, measure, mpirun, report, run_words

pytestmark = pytest.mark.quick

JOB = '[[job]]\npattern = "ring-allreduce"\n'


def refusal(words, ranks=4):
    refused = call(mpirun(ranks) + words, status=2, timeout=30)
    [message] = complaints(refused.stderr)
    assert "phase" not in refused.stderr and refused.stdout == ""
    return message


@pytest.mark.parametrize("scenario, expected", [
    (JOB + 'sise = "1M"', ["s.toml:3:", "unknown key 'sise'", "did you mean 'size'"]),
    (JOB + 'size = "4Mbps"', ["s.toml:3:", "no unit of size", "use B, kB"]),
    (JOB + 'size = 1\nranks = "0-2"\n' + JOB + 'size = 1\nranks = "2-3"',
     ["s.toml:8:", "rank 2 is already in job", "ranks of its own"]),
    (JOB + 'size = 1\nranks = "0-7"', ["s.toml:4:", "rank 7 is missing", "mpirun -np 8"]),
    (JOB + 'size = "900GiB"', ["s.toml:3:", "of memory is available", "smaller size"]),
    (JOB + 'size = 1\nranks = "2-3"\n[compare]\nsize = [1, "900GiB"]', ["s.toml:6:", "rank 2"]),
    ('[[job]]\npattern = "matrix"\nmatrix = "gone.csv"', ["s.toml:3:", "gone.csv: No such"]),
    ("[[job]\n", ["s.toml:1:", "TOML"]),
])
def test_a_faulty_scenario(scenario, expected):
    Path("s.toml").write_text(scenario)
    message = refusal(run_words("s.toml"))
    assert [part for part in expected if part not in message] == []
    assert [path.name for path in Path().iterdir()] == ["s.toml"]


@pytest.mark.parametrize("words, expected", [
    (run_words("interference", output="no/folder/run.h5"), "cannot write no/folder/run.h5"),
    (run_words("interference", output="/proc/run.h5"), "a folder that you can write to"),
    (run_words("interference", "--force", output="."), "not a plain file"),
    (run_words("interferance"), "did you mean 'interference'"),
    (run_words("three-jobs"), "mpirun -np 6"),
    (run_words("interference", "--nic", "lo,nosuch0"), "nosuch0"),
    (run_words("interference", "--fabric", "fat-tree:leaves=2"), "hosts= is missing"),
    (run_words("interference", "--switch-counters", "exit 4"), "--switch-counters"),
    (run_words("interference", transport="ucx", flows=2), "cannot choose how many flows"),
    (run_words("interference", "--sett"), "crosstalk run --help"),
    (run_words("interference", "--fabirc=x"), "did you mean '--fabric'"),
    (run_words("interference", paths="disjiont"), "did you mean 'disjoint'"),
    (run_words("interference", seed="x"), "--set seed=x: seed:"),
    ([CROSSTALK, "run", "interference"], "--output is required"),
    ([CROSSTALK, "rnu"], "'rnu'"),
])
def test_a_faulty_command(words, expected):
    assert expected in refusal(words)
    assert list(Path().iterdir()) == []


def test_one_rank_is_told_how_to_launch():
    assert "mpirun -np" in call(run_words("interference"), status=2).stderr


def test_a_record_is_replaced_only_with_force():
    Path("run.h5").write_text("precious")
    assert "--force" in refusal(run_words("interference"))
    assert Path("run.h5").read_text() == "precious"
    measure(mpirun(2), "--force", jobs=["incast,size=1k"])
    assert report()["complete"]
    assert [path.name for path in Path().iterdir()] == ["run.h5"]


def test_verbs_with_no_device_gets_its_cause_and_mend(monkeypatch):
    monkeypatch.setenv("CROSSTALK_SYSFS", str(Path.cwd()))
    message = refusal(run_words("interference", transport="verbs"))
    assert "needs an RDMA device" in message and "--set transport=tcp" in message


@pytest.mark.parametrize("job", ["ring-allreduce,memory=cuda", "incast,memory=cuda-staged",
                                 "nccl:allreduce"])
def test_gpu_memory_with_no_gpu_gets_its_cause_and_mend(job, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert re.search("needs GPU memory: .*; (run on a host with a GPU|ask the sch|build it with)",
                     refusal(run_words(jobs=[job + ",size=1k"])))


def test_ranks_that_mpi_did_not_join_are_refused(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "16")
    assert "srun --mpi=pmix" in call(run_words("interference"), status=2).stderr
    assert "launch-mismatch" in call([CROSSTALK, "doctor"], status=1).stdout
