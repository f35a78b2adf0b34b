"""`plan`: placements, crossings and expected times, against published arithmetic."""
import itertools
import random
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import CROSSTALK
from harness import ask, call, codes_of, jobs_of, mpirun, refusal_of

pytestmark = pytest.mark.quick

TWO_LEAVES = "fat-tree:hosts=8,leaves=2,spines=1,rate=400Gbps"
LLAMA_FABRIC = "fat-tree:hosts=3072,nics=8,leaves=1536,pods=8,oversubscription=7,rate=400Gbps"
RAIL_ONLY = "rail-only:hosts=4,nics=2,rate=400Gbps"


def plan_words(fabric, *jobs):
    return ["plan", "--fabric", fabric, *(word for job in jobs for word in ("--job", job))]


def planned(fabric, job, *words):
    return ask(*plan_words(fabric, job), *words)["arms"][0]["jobs"][0]


@pytest.mark.parametrize("placement, hops", [("packed", 2), ("scattered", 8)])
def test_a_ring_of_eight_on_two_pods(placement, hops):
    job = planned("fat-tree:hosts=8,leaves=4,pods=2,rate=400Gbps",
                  f"ring-allreduce,size=8MB,placement={placement}")
    assert job["crossing"]["pod"] == {"hops": hops, "bytes": hops * 14e6}


def dimensions_of(job):
    return {dimension["name"]: dimension for dimension in job["dimensions"]}


def test_gpt3():
    job = jobs_of(ask("plan", "gpt3-175b", "--fabric",
                      "rail-optimized:hosts=4096,nics=8,radix=128,rate=400Gbps"))["gpt3"]
    sizes = {name: dimension["size"] for name, dimension in dimensions_of(job).items()}
    assert sizes == {"dp": approx(5.47e9, 1e-3), "tp": 560e6, "pp": approx(6e6, 0.05)}
    assert job["busiest_nic_bytes"] == approx(11e9, 0.01)


def test_llama3():
    result = ask("plan", "llama3-405b", "--fabric", LLAMA_FABRIC)
    job = jobs_of(result)["llama3"]
    assert (len(job["ranks"]), job["spans"]["pods"]) == (16384, 6)
    assert dimensions_of(job)["dp"]["size"] == approx(6.33e9, 1e-3)
    assert job["busiest_nic_bytes"] == approx(12.6e9, 0.01)
    assert result["arms"][0]["busiest_links"][0]["seconds"] == approx(0.25, 0.01)
    assert job["crossing"]["pod"]["hops"] == 6 * 128
    assert job["crossing"]["pod"]["bytes"] / 6 == approx(1.6e12, 0.01)


def test_a_llama3_pods_uplink_and_what_fills_it():
    # Half of the eight pods send through the bisection.
    uplink = ask("fabric", LLAMA_FABRIC)["bisection"]["rate_bps"] / 4 / 8
    assert uplink == approx(22e12, 0.01) and uplink / 50e9 == approx(440, 0.01)


def test_with_pipeline_outermost_only_it_leaves_a_pod():
    job = jobs_of(ask("plan", "llama3-405b", "--fabric", LLAMA_FABRIC,
                      "--set", "order=tp,dp,pp"))["llama3"]
    crossing = job["crossing"]["pod"]
    assert crossing["bytes"] == crossing["hops"] * dimensions_of(job)["pp"]["size"] > 0


def test_a_job_that_a_segment_cannot_take_is_split():
    def split_jobs(*counts):
        jobs = [f"ring-allreduce,size=1G,count={count}" for count in counts]
        result = ask(*plan_words("fat-tree:hosts=256,leaves=2,spines=8,rate=400Gbps",
                                 "ring-allreduce,size=1G,ranks=128-239", *jobs))
        return [job["split"] for job in result["arms"][0]["jobs"][1:]], codes_of(result)

    assert split_jobs(80, 32, 16)[0] == [False, False, False]
    split, codes = split_jobs(80, 32, 32)
    assert split == [False, False, True] and "job-split" in codes


def test_rail_fragmented_and_random_placements():
    rails = ask(*plan_words(RAIL_ONLY, *["ring-allreduce,size=1G,placement=rail"] * 2))
    assert [job["ranks"] for job in rails["arms"][0]["jobs"]] == [[0, 2, 4, 6], [1, 3, 5, 7]]
    assert "no-shared-link" in codes_of(rails)
    assert planned(TWO_LEAVES, "incast,size=1G,placement=fragmented")["ranks"] == [0, 1, 4, 5]
    draws = [planned(TWO_LEAVES, "incast,size=1G,placement=random", "--set", f"seed={seed}")
             for seed in (1, 1, 2)]
    assert draws[0]["ranks"] == draws[1]["ranks"] != draws[2]["ranks"]


def random_matrix(ranks, seed):
    draw = random.Random(seed)
    pairs = draw.sample(list(itertools.permutations(range(ranks), 2)), 2 * ranks)
    matrix = {pair: draw.randint(1, 1000) for pair in pairs}
    Path("m.csv").write_text("".join(f"{a},{b},{size}\n" for (a, b), size in matrix.items()))
    return matrix


def crossed_bytes(fabric, ranks):
    result = ask(*plan_words(fabric, f"matrix,matrix=m.csv,count={ranks}"),
                 "--compare", "placement=packed,min-cut")
    return [{unit: crossing["bytes"] for unit, crossing in arm["jobs"][0]["crossing"].items()}
            for arm in result["arms"]]


@pytest.mark.parametrize("ranks, leaves, per_leaf", [(8, 2, 4), (9, 3, 3), (7, 3, 3)])
def test_min_cut_equals_exhaustive_search(ranks, leaves, per_leaf):
    fits = [choice for choice in itertools.product(range(leaves), repeat=ranks)
            if all(choice.count(leaf) <= per_leaf for leaf in range(leaves))]
    for seed in range(8):
        matrix = random_matrix(ranks, seed)
        best = min(sum(size for (a, b), size in matrix.items() if leaf[a] != leaf[b])
                   for leaf in fits)
        fabric = f"fat-tree:hosts={leaves * per_leaf},leaves={leaves},spines=1"
        assert crossed_bytes(fabric, ranks)[1]["leaf"] == best, seed


@pytest.mark.parametrize("fabric", ["fat-tree:hosts=32,nics=2,leaves=8,pods=2",
                                    "rail-optimized:hosts=16,nics=4,leaves=8,spines=2",
                                    "fat-tree:hosts=64,leaves=8,spines=2"])
def test_min_cut_never_crosses_more_than_packed(fabric):
    gains = 0
    for seed, ranks in enumerate([5, 12, 20, 33, 48, 64] * 2):
        random_matrix(ranks, seed)
        packed, cut = crossed_bytes(fabric, ranks)
        assert all(cut[unit] <= packed[unit] for unit in packed), (seed, ranks)
        gains += cut != packed
    assert gains >= 6


def test_jobs_on_one_uplink_share_it_max_min():
    result = ask(*plan_words(TWO_LEAVES, "pipeline,name=a,size=1GB,ranks=0,4",
                             "pipeline,name=b,size=1GB,ranks=1,5",
                             "pipeline,name=c,size=1GB,ranks=2,3"))
    jobs = jobs_of(result)
    assert jobs["a"]["alone"]["expected_s"] == approx(0.02 * (4096 + 82) / 4096, 1e-3)
    assert [job["together"]["expected_s"] / job["alone"]["expected_s"]
            for job in jobs.values()] == approx([2, 2, 1], 0.01)
    [shared] = result["arms"][0]["shared_links"]
    assert (shared["jobs"], shared["links"]) == (["a", "b"], ["leaf0-spine0 up",
                                                              "leaf1-spine0 down"])


def test_adaptive_routing_splits_the_load_and_names_groups():
    words = plan_words("fat-tree:hosts=8,leaves=2,spines=2,rate=400Gbps,forwarding=adaptive",
                       "ring-allgather,size=8GB,placement=scattered")
    assert "leaf0-* up" in call([CROSSTALK, *words]).stdout
    result = ask(*words)
    busiest = result["arms"][0]["busiest_links"][0]
    assert (busiest["link"], busiest["bytes"]) == ("leaf0-spine0", 4 * 7e9 / 2)
    assert jobs_of(result)["ring-allgather"]["paths_known"]


def test_a_small_job_and_a_flat_ring_are_remarked_on():
    assert "job-too-small" in codes_of(ask(*plan_words(TWO_LEAVES, "ring-allreduce,size=1k")))
    fabric = "rail-optimized:hosts=4,nics=8,spines=2,rate=400Gbps"
    assert "few-nics-loaded" in codes_of(ask(*plan_words(fabric, "ring-allreduce,size=1G")))
    assert planned(fabric, "allreduce,size=1G")["nics_loaded"] == 32


def test_a_job_that_would_hang_is_refused():
    assert 'set routing = "rail"' in refusal_of(*plan_words(RAIL_ONLY, "all-to-all,size=1M"))
    assert "no rank on rail 1 of h0" in refusal_of(
        *plan_words(RAIL_ONLY, "pipeline,size=1M,ranks=0,3"), "--set", "routing=rail")


def test_an_all_to_all_of_16384_ranks_has_its_counts():
    job = planned(LLAMA_FABRIC, "all-to-all,size=16GiB,count=16384")
    assert job["crossing"]["host"] == {"hops": 16384 * 16376, "bytes": 16384 * 16376 << 20}


def test_a_placement_is_written_for_both_launchers():
    job = planned("fat-tree:hosts=4,nics=2,leaves=2,spines=1,names=gpu[01-04]",
                  "ring-allreduce,size=1M,count=4,placement=scattered", "--rankfile", "ranks",
                  "--hostfile", "hosts", "--cores-per-rank", 4)
    assert job["hosts"] == "gpu[01,03]"
    assert Path("hosts").read_text().split() == ["gpu01", "gpu01", "gpu03", "gpu03"]
    assert Path("ranks").read_text().splitlines()[1:3] == ["rank 1=gpu01 slot=4-7",
                                                           "rank 2=gpu03 slot=0-3"]


def test_not_even_force_lets_an_output_replace_a_fabric_file_or_a_scenario():
    call([CROSSTALK, "fabric", TWO_LEAVES, "--toml", "f.toml"])
    Path("s.toml").write_text(call([CROSSTALK, "scenarios", "interference"]).stdout)
    before = {path: path.read_text() for path in Path().iterdir()}
    words = plan_words("f.toml,in-host=100GB/s", "ring-allreduce,size=1MiB")
    assert "replace the input" in refusal_of(*words, "--hostfile", "f.toml", "--force")
    done = call([*mpirun(4), CROSSTALK, "run", "s.toml", "-o", "s.toml", "--force"], status=2)
    assert "replace the input" in done.stderr
    assert before == {path: path.read_text() for path in Path().iterdir()}
