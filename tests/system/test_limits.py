"""Input far beyond real use is refused quickly, with the limit."""
import shutil
from pathlib import Path

import h5py
import pytest

from benchmarks.launch import ROOT
from harness import call, complaints, mpirun, refusal_of, run_words

FABRIC = "fat-tree:hosts=8,leaves=2,spines=1,rate=200Mbps"
JOB = '[[job]]\npattern = "incast"\nsize = 1\n'
PLAN = ["plan", "--fabric", FABRIC, "./f"]
DEEP = 300_000
CASES = {
    "jobs": (PLAN, JOB * 5000, "4096 jobs"),
    "arms": (PLAN, f"{JOB}[compare]\nsize = {list(range(1, 99))}\ngpus = {list(range(1, 99))}",
             "4096 arms"),
    "jobs of all arms": (PLAN, f"{JOB * 4000}[compare]\nsize = {list(range(1, 4000))}", "in all"),
    "phases": (PLAN, f"trials = 1000000\n{JOB}[compare]\nsize = [1, 2]", "1000000 phases"),
    "ranks": (PLAN, JOB + 'ranks = "0-99999999999"', "2097151"),
    "hosts": (PLAN, JOB + 'hosts = "a[0-9999]b[0-9999]"', "2097152"),
    "lists": (PLAN, "a = " + "[" * DEEP + "]" * DEEP, "nested"),
    "keys": (PLAN, "a" + ".a" * DEEP + " = 1", "nested"),
    "tables": (["fabric", "./f"], "[[host]]\n[a" + ".a" * DEEP + "]", "nested"),
    "lldp": (["fabric", "./f"], '{"lldp": {"interface": {"e": {"chassis": {"s": {"id": "1", '
             '"capability": {"enabled": ' + "[" * DEEP + "]" * DEEP + "}}}}}}}", "nested"),
    "log": (["import", "-o", "o.h5", "./f"], '{"results": ' + "[" * DEEP + "]" * DEEP + "}",
            "nested"),
    "graph": (["fabric", "./f"], "graph G " + "{" * DEEP + "}" * DEEP, "f:1"),
}


@pytest.mark.parametrize("case", CASES)
def test_too_many_or_too_deep(case):
    words, text, expected = CASES[case]
    Path("f").write_text(text)
    assert expected in refusal_of(*words)


def test_a_file_without_end():
    assert "larger than 256 MiB" in refusal_of("fabric", "/dev/zero")


def test_a_small_record_that_claims_a_trillion_rows():
    shutil.copy(ROOT / "tests/fixtures/format-1.h5", "run.h5")
    with h5py.File("run.h5", "r+") as record:
        for column in record["ranks"].values():
            column.resize((10**12,))
    assert "claims more rows than it holds" in refusal_of("report", "run.h5")


def test_more_sockets_than_a_rank_may_open_are_refused_before_any_traffic():
    limited = ["sh", "-c", 'ulimit -n 200; exec "$0" "$@"']
    done = call(mpirun(3) + limited + run_words(jobs=["all-to-all,size=1MiB,flows=64"],
                                                transport="tcp"), status=2)
    assert "needs 257 sockets on rank 0" in complaints(done.stderr)[0]
    assert not Path("run.h5").exists()


@pytest.mark.parametrize("traffic, cause", [
    ("--job=ring-allreduce,size=1GB", "over 20000000 messages"),
    ("three-jobs", "over 1048576 flows")])
def test_too_large_an_export_is_refused_at_once(traffic, cause):
    assert cause in refusal_of(
        "export", traffic, "--to", "goal", "-o", "sim", "--fabric",
        "rail-optimized:hosts=512,nics=8,radix=64,rate=400Gbps,in-host=900GBps")
    assert not list(Path().iterdir())
