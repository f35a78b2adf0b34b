"""What the packet simulators' inputs hold, and what is not scored because they do not."""
import shutil
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

import exports
from benchmarks.launch import ROOT, lab
from exports import manifest
from harness import ask, call, codes_of, findings_of, jobs_of, refusal_of, run_words

FIXTURES = ROOT / "tests/fixtures"
ONE_SPINE = "fat-tree:hosts=4,leaves=2,spines=1,rate=400Gbps"
TWO_SPINES = "fat-tree:hosts=4,leaves=2,spines=2,rate=400Gbps"
FOUR_SPINES = "fat-tree:hosts=4,leaves=2,spines=4,rate=100Mbps"
RAILS = "rail-optimized:hosts=16,nics=8,leaves=8,spines=4,rate=400Gbps,in-host=450GBps"
TWO_RINGS = ["--job", "ring-allreduce,name=a,size=400KiB,ranks=0,2",
             "--job", "ring-allreduce,name=b,size=400KiB,ranks=1,3"]
BOTH_PATHS = ["--compare", "paths=collide,disjoint"]


def export(simulator, fabric, *words):
    """Each case, with the path of its folder."""
    ask("export", "--to", simulator, "-o", "sim", "--fabric", fabric, "--set", "trials=1",
        "--iterations", "1", *words)
    return [{**case, "path": Path("sim", case["folder"])} for case in manifest()["cases"]]


def settings_of(case):
    lines = (case["path"] / "config.txt").read_text().splitlines()
    return dict(line.split(" ", 1) for line in lines)


def links_of(case):
    """Both ends, bits per second and nanoseconds."""
    rows = map(str.split, (case["path"] / "topology.txt").read_text().splitlines()[2:])
    return [(int(one), int(other), int(rate[:-3]), int(delay[:-2]))
            for one, other, rate, delay, _ in rows]


@pytest.fixture(scope="module")
def lossless_record(namespaces, tmp_path_factory):
    record = tmp_path_factory.mktemp("run") / "run.h5"
    call(lab(FOUR_SPINES, "--rdma", "--lossless")
         + run_words(*TWO_RINGS, *BOTH_PATHS, output=record))
    return record


@pytest.fixture
def simulated_by_ns3():
    """The fixtures are the real simulator's output for this export."""
    cases = export("ns3", FOUR_SPINES, *TWO_RINGS, *BOTH_PATHS, "--with", "xoff=96KiB")
    for case in cases:
        for name in "output.txt", "pfc.txt":
            (case["path"] / name).touch()
    shutil.copytree(FIXTURES / "ns3", "sim", dirs_exist_ok=True)
    return cases


def test_ns3_is_given_the_ports_with_which_it_took_the_chosen_paths(simulated_by_ns3):
    for case in simulated_by_ns3:
        ran = {(int(row[0][2:6], 16), int(row[1][2:6], 16), int(row[3]))
               for row in map(str.split, (case["path"] / "fct.txt").read_text().splitlines())}
        assert ran == {(flow[0], flow[1], flow[3]) for flow in exports.ns3_flows(case["path"])}


def test_ns3s_times_and_pauses_are_scored(simulated_by_ns3, lossless_record):
    result = ask("validate", lossless_record, "--from", "ns3", "sim")
    collide, disjoint = (jobs_of(result, arm)["a"] for arm in (0, 1))
    assert collide["together"]["predicted_s"] == approx(0.143844383 / 2, rel=1e-3)
    assert collide["together"]["pauses"]["predicted"] == (13 + 11) / 2
    assert collide["together"]["p50"] is None
    assert disjoint["slowdown"]["predicted"] == approx(1, abs=0.01)
    assert disjoint["together"]["pauses"]["predicted"] == 0 and not codes_of(result)


def test_a_drop_is_a_finding_and_its_phase_has_no_score(simulated_by_ns3, lossless_record):
    shutil.copy(FIXTURES / "ns3-drops.txt", "sim/arm0-trial0-together/output.txt")
    result = ask("validate", lossless_record, "--from", "ns3", "sim", status=1)
    [drops] = findings_of(result, "simulator-drops")
    assert drops["evidence"]["drops"] == 3
    assert jobs_of(result)["a"]["together"]["error"] is None
    assert jobs_of(result, 1)["a"]["together"]["error"] is not None


def test_a_total_hides_no_job_that_was_starved_until_the_other_ended(
        simulated_by_ns3, lossless_record):
    completions = Path("sim/arm0-trial0-together/fct.txt")
    text = completions.read_text()

    def score_of_a(other_ends_ns):
        completions.write_text(text.replace("139794791", "1").replace("143825027", other_ends_ns))
        return jobs_of(ask("validate", lossless_record, "--from", "ns3", "sim"))["a"]["together"]

    assert "outlasted" in score_of_a("76000000")["unscored_because"]
    # In its last 10 ms, it may have sent 0.3 of its two iterations.
    score = score_of_a("133844383")
    margin_s = score["error_margin"] * score["measured_s"]
    assert score["predicted_s"] - margin_s == approx(0.143844383 / 2)
    assert score["predicted_s"] + margin_s == approx(0.133844383 / 1.7, rel=0.01)
    assert "prediction-error" in codes_of(ask(
        "validate", lossless_record, "--from", "ns3", "sim", "--only", "a", "--only", "together",
        "--only", "paths=collide", "--max-error",
        f"{100 * (abs(score['error']) + score['error_margin'] / 2):f}%", status=1))


def test_a_flow_that_ns3_never_finished_is_refused(simulated_by_ns3):
    completions = Path("sim/arm0-trial0-together/fct.txt")
    completions.write_text("".join(completions.read_text().splitlines(True)[1:]))
    assert "node 3 to node 1 never finishes" in refusal_of("validate", "--from", "ns3", "sim")


@pytest.mark.parametrize("simulator", ["ns3", "astra-sim-ns3"])
def test_a_lab_record_gives_ns3_its_timers_and_room_for_its_packets(lossless_record, simulator):
    ask("export", lossless_record, "--to", simulator, "-o", "sim", "--with", "ecn=true")
    case = {"path": Path("sim/arm0-trial0-together")}
    settings = settings_of(case)
    cnp_us = 96 * 1024 * 8 / 100
    assert float(settings["RATE_DECREASE_INTERVAL"]) == approx(cnp_us, abs=1)
    assert float(settings["RP_TIMER"]) == approx(1.1 * cnp_us, abs=1)
    assert (settings["ENABLE_QCN"], float(settings["EWMA_GAIN"])) == ("1", 1 / 256)
    assert float(settings["RATE_AI"][:-3]) == approx(1e5, rel=0.05)
    for _, _, bps, delay_ns in links_of(case):
        assert bps / 8 * delay_ns / 1e9 >= 3 * int(settings["PACKET_PAYLOAD_SIZE"])


def test_hashed_paths_differ_between_trials():
    cases = export("ns3", FOUR_SPINES, *TWO_RINGS, "--set", "trials=4")
    assert len({str(exports.ns3_flows(case["path"])) for case in cases if case["together"]}) > 1


def test_ns3_has_a_flow_for_each_qp_and_a_queue_for_each_class():
    cases = export("ns3", ONE_SPINE, *TWO_RINGS, "--set", "size=1GB", "--set", "a.flows=2",
                   "--set", "a.qps=3", "--set", "b.traffic_class=138")
    [case] = [case for case in cases if case["together"]]
    assert not case["jobs"][0]["unscored_because"]
    assert Counter((flow[0], flow[2]) for flow in exports.ns3_flows(case["path"])) == {
        (0, 4): 6, (2, 4): 6, (1, 0): 1, (3, 0): 1}


def test_ns3_keeps_parallel_cables_apart():
    [case] = export("ns3", ONE_SPINE + ",cables=2", "--job", "ring-allreduce,size=1GB")
    ends = [frozenset(link[:2]) for link in links_of(case)]
    assert len(ends) == len(set(ends)) == 4 + 2 * 4


def test_ns3s_flows_are_shortened_alike_and_their_times_scaled_back():
    [case] = export("ns3", ONE_SPINE, "--job", "pipeline,name=a,size=50GB,count=2")
    [(source, destination, _, port, size)] = exports.ns3_flows(case["path"])
    assert size < 2**31
    (case["path"] / "output.txt").touch()
    (case["path"] / "fct.txt").write_text(
        f"0b{source:04x}01 0b{destination:04x}01 10000 {port} {size} 2000000000 {size // 50} 1\n")
    result = ask("validate", "--from", "ns3", "sim")
    assert jobs_of(result)["a"]["alone"]["predicted_s"] == approx(1)


@pytest.mark.parametrize("simulator", sorted(exports.READERS.keys() - {"ns3"}))
def test_a_large_message_is_split_and_loses_no_byte(simulator):
    [case] = export(simulator, ONE_SPINE, "--job", "pipeline,size=9GB,count=2")
    assert exports.READERS[simulator](case["path"]) == {(0, 1): 2 * 9 * 10**9}
    for path in case["path"].iterdir():
        assert b" 9000000000" not in path.read_bytes()


@pytest.mark.parametrize("simulator, fabric, job, dropped", [
    ("htsim", ONE_SPINE, "ring-allreduce,compute=1ms", "compute steps"),
    ("ns3", ONE_SPINE, "ring-allreduce,compute=1ms", "compute steps"),
    ("astra-sim-ns3", ONE_SPINE, "ring-allreduce,compute=1ms", ""),
    ("ns3", ONE_SPINE, "reduce-scatter-incast", "the order of messages"),
    ("astra-sim-ns3", ONE_SPINE, "reduce-scatter-incast", ""),
    ("astra-sim-ns3", ONE_SPINE, "all-to-all", "several peers at once"),
    ("astra-sim-ns3", ONE_SPINE, "ring-allreduce,flows=2", "several flows"),
    ("goal", ONE_SPINE, "ring-allreduce,placement=scattered", "links that several ranks share"),
    ("htsim", TWO_SPINES, "ring-allreduce", "one ECMP path"),
    ("ns3", FOUR_SPINES + ",forwarding=adaptive", "ring-allreduce", "adaptive routing"),
    ("htsim-uec", TWO_SPINES + ",forwarding=adaptive", "ring-allreduce", ""),
    ("ns3", RAILS, "ring-allreduce,count=16", ""),
    ("htsim", RAILS, "ring-allreduce,count=16", "inside hosts"),
    ("ns3", RAILS, "allreduce", "the order of messages"),
    ("ns3", RAILS, "allreduce,in_host=skip", "")])
def test_a_phase_is_unscored_exactly_where_the_export_drops_what_it_needs(simulator, fabric, job,
                                                                          dropped):
    [case] = export(simulator, fabric, "--job", job + ",size=1GB")
    reason = case["jobs"][0]["unscored_because"]
    assert dropped in reason and bool(dropped) == bool(reason)


def test_classes_that_meet_are_unscored_where_there_are_none():
    for case in export("simgrid", ONE_SPINE, *TWO_RINGS, "--set", "b.traffic_class=138"):
        assert ("traffic classes" in case["jobs"][0]["unscored_because"]) == case["together"]


@pytest.mark.parametrize("scenario", sorted(path.stem for path in (ROOT / "scenarios").iterdir()))
def test_every_shipped_scenario_exports_to_ns3_on_hosts_of_eight_nics(scenario):
    fabric = RAILS.replace("leaves=8", "leaves=32") if scenario == "parking-lot" else RAILS
    classes = ["--set", "classes=138,106"] if scenario == "priority" else []
    for case in export("ns3", fabric, scenario, *classes):
        assert {flow["job"] for flow in case["flows"]} == set(range(len(case["jobs"])))
