"""Choosing paths and classes, and telling why a job was slowed."""
import pytest

from benchmarks.launch import lab
from harness import (SCHEDULED, SWITCHES, ask, assert_every_arm_measured, call, codes_of,
                     complaints, findings_of, jobs_of, measure, mpirun, refusal_of, run_words,
                     table, uplink_bytes)

pytestmark = pytest.mark.usefixtures("namespaces")

FOUR_SPINES = "fat-tree:hosts=8,leaves=2,spines=4,rate=50Mbps"
WIDE_SPINE = "fat-tree:hosts=8,leaves=2,spines=1,rate=100Mbps,uplink=400Mbps"
RING = "ring-allreduce,name=ring,size=512KiB,placement=scattered"


def loaded_uplinks(phase):
    """Those that sent more than acknowledgements."""
    return {port for port, sent in uplink_bytes(phase).items() if sent > 500_000}


def test_the_switches_carry_each_policys_flows_where_the_record_says():
    result = measure(lab(FOUR_SPINES), *SWITCHES, "--compare", "paths=hash,disjoint,collide,pinned",
                     jobs=[RING], min_iterations=1)
    paths = table("paths")
    assert set(paths["learnt"]) == {"traced"}
    spines = {}
    for phase, arm in enumerate(table("phases")["arm"]):
        rows = (paths["phase"] == phase) & (paths["source"] < 4)
        stated = [links.split("\n")[1].removesuffix(" up") for links in paths["links"][rows]]
        assert set(stated) == loaded_uplinks(phase)
        spines[arm] = dict(zip(paths["destination"][rows], stated))
    assert [len(set(spines[arm].values())) for arm in (1, 2)] == [4, 1]
    assert spines[3] == {4 + place: f"leaf0-spine{place}" for place in range(4)}
    assert [arm["steering"] for arm in result["arms"]] == [None, "held", "held", "held"]


def test_with_silent_switches_disjoint_paths_are_found_by_measurement():
    result = measure(lab("fat-tree:hosts=6,leaves=2,spines=3,rate=50Mbps", "--silent-switches"),
                     *SWITCHES, jobs=[RING], paths="disjoint", min_iterations=1)
    assert findings_of(result, "traces-unanswered")[0]["evidence"]["untraced_flows"] == 6
    assert set(table("paths")["learnt"]) == {"measured"}
    assert len(loaded_uplinks(0)) == 3


def test_switches_that_limit_their_answers_are_traced_more_slowly():
    result = measure(lab("fat-tree:hosts=2,leaves=2,spines=2,rate=50Mbps", "--limit-icmp"),
                     jobs=["pipeline,size=64KiB,flows=10"], trials=2, min_iterations=1)
    assert list(table("paths")["learnt"]) == 20 * ["traced"]
    assert "traces-unanswered" not in codes_of(result)


def test_pinning_without_known_paths_is_refused():
    command = lab(FOUR_SPINES) + run_words(jobs=[RING], paths="pinned", trace="false")
    assert "cannot be pinned" in complaints(call(command, status=2).stderr)[0]


def test_traffic_within_racks_does_not_hide_that_steering_held():
    result = measure(lab("fat-tree:hosts=8,leaves=2,spines=4,rate=100Mbps,uplink=25Mbps"),
                     jobs=["all-to-all,size=256KiB"], paths="pinned", min_iterations=1)
    assert result["arms"][0]["steering"] == "held"


def test_no_gain_is_given_where_steering_cannot_hold():
    result = measure(lab(FOUR_SPINES), "--fabric", FOUR_SPINES + ",forwarding=adaptive",
                     "--compare", "paths=hash,disjoint", jobs=[RING], size="64KiB")
    assert jobs_of(result, 1)["ring"]["gain"] is None
    assert "adaptive routing" in findings_of(result, "steering-failed")[0]["summary"]


def test_spray_gives_a_slow_path_less():
    result = measure(lab("fat-tree:hosts=2,leaves=2,spines=2,rate=100Mbps",
                         faults=["slow:leaf0-spine1=10%"]), "--compare", "paths=disjoint,spray",
                     jobs=["pipeline,name=a,size=2MiB,flows=2"], min_iterations=2)
    assert jobs_of(result, 1)["a"]["gain"]["value"] > 1


def test_spray_delivers_every_pattern_whole():
    result = measure(mpirun(4), "--compare", "pattern=" + ",".join(SCHEDULED), "--compare",
                     "size=3,1500007", jobs=["name=j,transport=tcp,paths=spray"], duration="10ms")
    assert_every_arm_measured(result, 2 * len(SCHEDULED))


def test_a_job_with_many_peers_keeps_its_connections_through_a_trial():
    measure(mpirun(9), transport="tcp", paths="native", trials=2, duration="10ms",
            jobs=["all-to-all,size=70k,ranks=0-6", "pingpong,size=1k,ranks=7-8"])
    flows, trials = table("flows"), table("phases")["trial"]
    ports = [[tuple(flows["source_port"][(flows["phase"] == phase) & (flows["job"] == 0)])
              for phase in set(flows["phase"][flows["job"] == 0]) if trials[phase] == trial]
             for trial in (0, 1)]
    assert len(ports[0][0]) == 7 * 6
    assert ports[0][0] == ports[0][1] != ports[1][0] == ports[1][1]


@pytest.mark.parametrize("job, reason", [
    ("pipeline,transport=mpi,paths=disjoint", "cannot choose its flows' paths"),
    ("pipeline,transport=ucx,paths=spray", "cannot spray"),
    ("nccl:allreduce,paths=disjoint", "picks its own pairs")])
def test_a_library_is_not_steered_where_it_cannot_be(job, reason):
    assert reason in refusal_of("plan", "--fabric", FOUR_SPINES, "--job", f"{job},size=1MiB")


def test_a_shared_link_is_named_with_its_rival_and_the_free_path():
    result = measure(lab(FOUR_SPINES), paths="collide", min_iterations=2,
                     jobs=["pipeline,name=a,size=1MiB,ranks=0,4",
                           "pipeline,name=b,size=1MiB,ranks=1,5,background=true"])
    [finding] = findings_of(result, "shared-link")
    job, link, rival = finding["subjects"]
    assert (job, rival) == ("a", "b") and f"{link} up" in table("paths")["links"][0]
    assert finding["evidence"]["free_path"] == 1


def test_pauses_spread_only_when_lossless_and_only_within_a_class():
    settings = {"min_iterations": 3, "warmup": "200ms"}
    lossy = measure(lab(WIDE_SPINE), "victim-flow", **settings, **{"victim.traffic_class": 106})
    assert jobs_of(lossy)["victim"]["slowdown"]["value"] < 1.4
    assert "pause-spreading" not in codes_of(lossy)

    result = measure(lab(WIDE_SPINE, "--lossless"), "victim-flow", "--force", **settings)
    shared, apart = (jobs_of(result, arm)["victim"] for arm in (0, 1))
    assert shared["slowdown"]["value"] > 1.5 * apart["slowdown"]["value"]
    assert findings_of(result, "pause-spreading")[0]["subjects"] == ["victim"]
    assert shared["together"]["counters"]["pause_frames_in.prio3"] > 0
    assert apart["together"]["counters"]["pause_frames_in"] == 0
    assert "emulated fab0 rx_prio3_pause" in table("counters")["source"]


def test_the_lab_marks_a_long_queue_when_asked():
    result = measure(lab(WIDE_SPINE, "--ecn"), jobs=["incast,size=256KiB,ranks=0-3"])
    assert jobs_of(result)["incast"]["alone"]["counters"]["ecn_marks_in"] > 0


def test_intensity_gives_the_link_to_the_job_with_most_at_stake():
    result = measure(lab("fat-tree:hosts=4,leaves=2,spines=1,rate=50Mbps"), priority="intensity",
                     jobs=["pipeline,name=a,size=1MiB,ranks=0,2,compute=20ms,gpus=64",
                           "pipeline,name=b,size=1MiB,ranks=1,3,compute=20ms"], min_iterations=2)
    a, b = jobs_of(result).values()
    assert a["slowdown"]["value"] < 1.4 and b["slowdown"]["value"] > 3
    delays = [job["together"]["mean_s"] - job["alone"]["mean_s"] for job in (a, b)]
    assert result["arms"][0]["wasted_gpu_s"] == pytest.approx(64 * delays[0] + 2 * delays[1])


def test_the_model_expects_what_counting_hashes_gives():
    # Of the 256 ways for four flows to take four links, so many have 1, 2, 3 and 4 on the fullest.
    mean_fullest = (24 + 2 * 180 + 3 * 48 + 4 * 4) / 256
    with open("m.csv", "w") as matrix:
        matrix.writelines(f"{rank},{rank + 4},10MB\n" for rank in range(4))
    hashed, disjoint = (arm["jobs"][0]["alone"]["expected_s"] for arm in ask(
        "plan", "--fabric", FOUR_SPINES, "--job", "matrix,matrix=m.csv",
        "--compare", "paths=hash,disjoint")["arms"])
    assert hashed / disjoint == pytest.approx(mean_fullest, rel=0.03)


@pytest.mark.parametrize("name", ["disjoint-paths", "flow-scaling", "pinning", "priority",
                                  "victim-flow", "parking-lot", "congestion"])
def test_the_shipped_scenarios_scale_to_a_real_cluster(name):
    fabric = "rail-optimized:hosts=32,nics=8,leaves=32,spines=8,rate=400Gbps"
    plan = ask("plan", name, "--fabric", fabric, "--set", "classes=138,106")
    assert all(job["alone"]["expected_s"] > 0 for arm in plan["arms"] for job in arm["jobs"])
