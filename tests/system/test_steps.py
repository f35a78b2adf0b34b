"""Jobs that compute between their messages: training steps, experts, KV caches and replays."""
import gzip
import shutil
import tarfile
from pathlib import Path

import pytest

from benchmarks.launch import CROSSTALK, ROOT, lab
from harness import (SAMPLES, ask, call, findings_of, jobs_of, measure, mpirun, needs_samples,
                     refusal_of, report, table)

SEEDS = ROOT / "tests/fuzz/seeds"
WORKLOADS = SAMPLES / "workloads"
LARGE = "fat-tree:hosts=16,nics=8,radix=64,rate=400Gbps,in-host=450GBps"
PIPELINE = ("training,name=step,schedule=1f1b,pp=2,microbatches=3,step_time=80ms,pp_size=60KB,"
            "dp_size=100KB,buckets=2")
PRICES = "switch-port=694,transceiver=199"


def replayed(trace, *keys, fabric=LARGE):
    """The plan's job, and the calls and bytes of each kind."""
    plan = ask("plan", "--fabric", fabric, "--job", ",".join([f"replay,workload={trace}", *keys]))
    [note] = findings_of(plan, "trace-replayed")
    return plan["arms"][0]["jobs"][0], note["evidence"]


@pytest.mark.usefixtures("namespaces")
@pytest.mark.parametrize("job", [
    PIPELINE + ",zero=3", "moe,name=step,size=200003,skew=1,expert_time=2ms",
    "kv-transfer,name=step,size=70001,request_gap=2ms",
    f"replay,name=step,workload={SEEDS}/kineto/profile.json"])
def test_each_moves_a_checked_payload_over_verbs(job):
    launch = lab("rail-optimized:hosts=2,nics=2,spines=2,rate=50Mbps", "--rdma")
    result = measure(launch, "--compare", "routing=direct,rail", jobs=[job], duration="10ms",
                     min_iterations=2)
    assert result["transport"] == "verbs"
    for arm in (0, 1):
        step = jobs_of(result, arm)["step"]
        assert step["alone"]["counters"]["rdma_bytes_out"] > 2 * step["traffic"]["nic_bytes"] > 0
        assert step["alone"]["mean_s"] > step["step"]["ideal_s"] > 0


@pytest.mark.parametrize("transport", ["shm", "mpi", "tcp"])
def test_a_pipelines_timeline_keeps_its_dependencies(transport):
    step = jobs_of(measure(mpirun(4), jobs=[PIPELINE], transport=transport))["step"]
    assert step["step"] == pytest.approx({"compute_s": 0.06, "ideal_s": 0.08}, rel=1e-4)
    assert step["alone"]["exposed_s"] == pytest.approx(step["alone"]["transfer_s"] - 0.08, abs=1e-5)
    lanes = {(lane["stage"], lane["dimension"]): lane["spans"]
             for lane in step["alone"]["timeline"]}
    assert set(lanes) == {(stage, name) for stage in (0, 1) for name in ("compute", "pp", "dp")}
    assert [span["label"][0] for span in lanes[0, "compute"]] == list("ffbfbbb")
    assert lanes[1, "compute"][0]["start_s"] >= lanes[0, "compute"][0]["end_s"]
    assert lanes[0, "dp"][0]["start_s"] < lanes[0, "compute"][-1]["end_s"], "the bucket overlaps"
    assert list(table("step_streams")["kind"]).count("send") == 2
    assert "one step" in call([CROSSTALK, "report", "run.h5", "--html", "page.html"]).stdout
    assert "stage 1 pp" in Path("page.html").read_text()


@pytest.mark.usefixtures("namespaces")
def test_the_bmwg_metrics_show_flows_on_one_of_four_uplinks():
    measure(lab("fat-tree:hosts=8,leaves=2,spines=4,rate=50Mbps"), "--compare",
            "paths=collide,disjoint", min_iterations=2,
            jobs=["ring-allreduce,name=a,size=256KiB,placement=scattered"])
    collide, disjoint = (jobs_of(report(), arm)["a"]["alone"] for arm in (0, 1))
    assert (collide["max_mean_ratio"], collide["jain_index"]) == pytest.approx((4, 0.25))
    assert (disjoint["max_mean_ratio"], disjoint["jain_index"]) == pytest.approx((1, 1))
    wire_s = 2 * 7 / 8 * 256 * 1024 * 8 / 50e6
    assert collide["jct_ratio"] == pytest.approx(collide["mean_s"] / wire_s)
    assert collide["jct_ratio"] > 3


def test_a_recorded_step_is_exported_with_its_compute():
    measure(mpirun(4), jobs=[PIPELINE], transport="tcp", min_iterations=1)
    fabric = ["--fabric", "fat-tree:hosts=1,nics=4,leaves=1,rate=1Gbps,in-host=8Gbps,names="
              + table("ranks")["host"][0]]
    ask("export", "run.h5", "--to", "goal", "-o", "goal", "--iterations", "1", *fabric)
    [schedule] = Path("goal").glob("*/schedule.goal")
    assert schedule.read_text().count(" cpu 2\n") == 4 * 2 * 7


@pytest.mark.parametrize("keys, is_scored", [("pp=4,dp=1", True), ("pp=2,dp=2", False)])
def test_simgrid_gives_a_pipeline_its_bubble_and_is_not_scored_on_overlap(keys, is_scored):
    ask("export", "--to", "simgrid", "-o", "sim", "--set", "trials=1", "--iterations", "2",
        "--fabric", "fat-tree:hosts=4,leaves=1,rate=400Gbps", "--job",
        f"training,schedule=1f1b,microbatches=5,step_time=80ms,pp_size=5KB,dp_size=1MB,{keys}")
    assert ("the overlap of collectives" in Path("sim/manifest.json").read_text()) != is_scored
    if is_scored:
        call(["sim/run.sh"])
        [job] = ask("validate", "--from", "simgrid", "sim")["arms"][0]["jobs"]
        assert job["alone"]["predicted_s"] == pytest.approx(0.08, rel=0.01)


def test_chakra_gives_its_groups_and_dependencies():
    job, calls = replayed(SEEDS / "chakra/chakra.0.et", "count=4",
                          fabric="fat-tree:hosts=4,leaves=1,rate=8Mbps")
    assert calls == {"all-gather calls": 1, "all-gather bytes": 10000, "all-reduce calls": 1,
                     "all-reduce bytes": 80000}
    assert job["step"]["compute_s"] == pytest.approx(0.009)
    assert job["crossing"]["host"]["bytes"] == 2 * 10000 + 6 * 80000


def test_a_gather_with_no_group_is_of_every_ranks_input():
    trace = (SEEDS / "chakra/chakra.0.et").read_bytes()
    Path("0.et").write_bytes(trace.replace(b":init", b":none"))
    assert replayed("0.et", "one_group=true")[1]["all-gather bytes"] == 128 * 5000


def test_a_gzipped_trace_is_the_same_job_and_other_ranks_never_open_it():
    Path("t.gz").write_bytes(gzip.compress((SEEDS / "aicb/workload.csv").read_bytes()))
    assert replayed("t.gz", "count=4") == replayed(SEEDS / "aicb/workload.csv", "count=4")
    Path("empty").mkdir()
    elsewhere = ["sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || cd empty; exec "$0" "$@"']
    assert measure(mpirun(4) + elsewhere, jobs=["replay,workload=t.gz"])["complete"]
    assert "count = 4" in refusal_of("plan", "--fabric", LARGE, "--job", "replay,workload=t.gz")


@needs_samples
def test_the_public_traces_keep_their_calls_and_bytes():
    job, calls = replayed(WORKLOADS / "kineto_ddp_rank0.json.gz", "count=2",
                          fabric="fat-tree:hosts=2,leaves=1,rate=400Gbps")
    assert calls == {"all-reduce calls": 15, "all-reduce bytes": 306684384, "broadcast calls": 6,
                     "broadcast bytes": 638712}
    assert job["crossing"]["host"]["bytes"] == 2 * 306684384 + 638712
    for name, counts in (
            ("aicb_gpt13b_tp8", {"all-reduce": 172, "all-gather": 3, "broadcast": 3,
                                 "reduce-scatter": 1}),
            ("aicb_llama7b_zero3", {"broadcast": 291, "barrier": 3, "all-gather": 938,
                                    "reduce-scatter": 7, "all-reduce": 2})):
        _, calls = replayed(WORKLOADS / f"{name}.csv")
        assert {key[:-6]: calls[key] for key in calls if key.endswith(" calls")} == counts
        rows = (WORKLOADS / f"{name}.csv").read_text().splitlines()[2:]
        assert (sum(calls[key] for key in calls if key.endswith(" bytes"))
                == sum(int(row.split(",")[3]) for row in rows))


@needs_samples
def test_public_traces_without_sizes_or_groups_say_what_to_turn_on():
    def refusal(trace):
        return refusal_of("plan", "--fabric", LARGE, "--job", f"replay,workload={trace}")

    assert "record_shapes=True" in refusal(WORKLOADS / "kineto_no_sizes_rank1.json.gz")
    assert "unpack it" in refusal(WORKLOADS / "chakra_one_rank.tar.gz")
    with tarfile.open(WORKLOADS / "chakra_one_rank.tar.gz") as archive, open("0.et", "wb") as trace:
        shutil.copyfileobj(archive.extractfile("tests/data/chakra.0.et"), trace)
    assert "one_group = true" in refusal("0.et")
    assert replayed("0.et", "one_group=true")[1] == {
        "all-reduce calls": 5, "all-reduce bytes": 306684384 / 3, "broadcast calls": 2,
        "broadcast bytes": 638712 / 3}


@pytest.mark.parametrize("radix, saving", [(64, 0.383), (128, 0.766)])
def test_rail_onlys_paper_follows_from_the_general_code(radix, saving):
    numbers = f"hosts=128,nics=256,radix={radix},rate=400Gbps,in-host=450GBps"
    result = ask("plan", "--job", "all-to-all,size=4GB,count=2048", "--prices", PRICES,
                 "--compare", f"fabric=rail-only:{numbers}", "--html", "page.html")
    optimized, only = result["arms"]
    assert only["baseline"] == optimized["fabric"] == f"rail-optimized:{numbers}"
    assert 1 - only["cost"] / optimized["cost"] == pytest.approx(saving, abs=0.001)
    assert f"rail-only costs {saving:.0%} less than rail-optimized" in result["answer"][0]
    assert result["answer"][0] in Path("page.html").read_text()


def test_serial_forwarding_costs_an_all_to_all_about_a_tenth():
    optimized, only = (arm["jobs"][0]["ideal"]["alone"] for arm in ask(
        "plan", "--job", "all-to-all,size=4GB", "--compare",
        "fabric=rail-only:hosts=128,nics=8,radix=64,rate=400Gbps,in-host=450GBps")["arms"])
    assert only["expected_s"] == pytest.approx(optimized["expected_s"])
    assert 1.08 < only["serial_forwarding_s"] / optimized["expected_s"] < 1.112


def test_wirings_with_different_jobs_are_not_compared():
    assert "give it one count" in refusal_of(
        "plan", "wiring", "--compare",
        "fabric=fat-tree:hosts=4,leaves=1,rate=1Gbps;fat-tree:hosts=8,leaves=1,rate=1Gbps")
    assert "--compare 'fabric=" in refusal_of("plan", "wiring", "--fabric", LARGE, "--prices",
                                              PRICES)


@pytest.mark.parametrize("name", ["dense-step", "fsdp-step", "moe-step", "crux", "incast-ladder",
                                  "burst-pause"])
@pytest.mark.parametrize("fabric", [LARGE, "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps"])
def test_the_shipped_steps_and_sweeps_fit_any_launch(name, fabric):
    plan = ask("plan", name, "--fabric", fabric)
    assert all(job["alone"]["expected_s"] > 0 for arm in plan["arms"] for job in arm["jobs"])
    assert plan["run_s"] < 600
