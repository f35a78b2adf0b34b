"""From a run to a simulator's input, and from its output to a score."""
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import exports
from benchmarks.launch import ROOT, lab
from exports import manifest
from harness import (SAMPLES, SCHEDULED, ask, call, codes_of, jobs_of, needs_samples, refusal_of,
                     report, require, run_words, table)

FABRIC = "fat-tree:hosts=6,leaves=2,spines=1,rate=50Mbps"
JOBS = ["ring-allreduce,name=a,size=400KiB,ranks=0,3", "incast,name=b,size=300KiB,ranks=4,1,2"]
# The fixtures are the simulators' own result lines for this, with --iterations 1.
SMALL = ["--fabric", "fat-tree:hosts=4,leaves=2,spines=1,rate=100Gbps", "--set", "trials=1",
         "--job", "ring-allreduce,name=a,size=400KiB", "--iterations", "1"]


def recorded(folder, launcher, *words, **settings):
    call(launcher + run_words(*words, output=folder / "run.h5", **settings))
    return folder / "run.h5"


@pytest.fixture(scope="module")
def record(namespaces, tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("run"), lab(FABRIC), jobs=JOBS, message_times="true")


def simulate(*words, folder="sim"):
    require(shutil.which("smpirun"), "SimGrid is not installed")
    made = ask("export", *words, "--to", "simgrid", "-o", folder)
    call([f"{folder}/run.sh"])
    return made


def test_simgrid_predicts_the_lab_and_half_the_rate_fails_the_gate(record):
    simulate(record)
    result = ask("validate", record, "--from", "simgrid", "sim", "--html", "page.html")
    for name, job in jobs_of(result).items():
        assert job["alone"]["measured_s"] == jobs_of(report(record))[name]["alone"]["mean_s"]
        assert abs(job["alone"]["error"]) < 0.3
        assert 0 <= round(job["alone"]["kolmogorov_smirnov"], 9) <= 1
    assert jobs_of(result)["a"]["slowdown"]["predicted"] > 1.5
    assert Path("page.html").read_text().count("<svg") == 5

    simulate(record, "--fabric", FABRIC.replace("50", "25"), folder="half")
    gate = ask("validate", record, "--from", "simgrid", "half", "--max-error", "10%", status=1)
    assert jobs_of(gate)["a"]["alone"]["error"] > 0.4


@pytest.mark.parametrize("simulator", exports.READERS)
def test_an_export_has_the_runs_bytes_between_every_pair(record, simulator):
    ask("export", record, "--to", simulator, "-o", "sim")
    flows, ranks = table("flows", record), {"a": [0, 3], "b": [4, 1, 2]}
    for phase, case in enumerate(manifest()["cases"]):
        listed = [rank for job in case["jobs"] for rank in ranks[job["name"]]]
        times = {rank: job["iterations"] for job in case["jobs"] for rank in ranks[job["name"]]}
        node = int if simulator in ("htsim", "htsim-uec", "ns3") else listed.index
        wanted = Counter({(node(source), node(destination)): size * times[source]
                          for source, destination, size in
                          zip(*(flows[key][flows["phase"] == phase]
                                for key in ("source", "destination", "bytes")))})
        assert exports.READERS[simulator](Path("sim", case["folder"])) == +wanted


def test_every_pattern_is_rebuilt_from_a_record_and_replays_to_its_end(namespaces, tmp_path):
    Path("m.csv").write_text("0,2,3000\n3,1,70000\n")
    launcher = lab("rail-only:hosts=2,nics=2,rate=200Mbps")
    for number, (words, job) in enumerate([
            (["--compare", "pattern=" + ",".join(SCHEDULED + ["rail-allreduce"])], "size=600007"),
            ([], "matrix,matrix=m.csv"), ([], "training,tp=2,pp=2,tp_size=9000,pp_size=500")]):
        run = recorded(tmp_path, launcher, "--force", *words, jobs=[job], routing="auto",
                       duration="1ms", min_iterations=1)
        simulate(run, "--iterations", "1", folder=f"sim{number}")
        assert not codes_of(ask("validate", run, "--from", "simgrid", f"sim{number}"))
        flows = table("flows", run)
        for phase, case in enumerate(manifest(f"sim{number}")["cases"]):
            total = sum(exports.simgrid(Path(f"sim{number}", case["folder"])).values())
            assert total == 2 * flows["bytes"][flows["phase"] == phase].sum()


def test_the_measured_paths_are_exported(namespaces, tmp_path):
    run = recorded(tmp_path, lab("fat-tree:hosts=2,leaves=2,spines=8,rate=200Mbps"), trials=4,
                   jobs=["pipeline,size=64KiB"], duration="1ms")
    ask("export", run, "--to", "simgrid", "-o", "sim")
    for links, case in zip(table("paths", run)["links"], manifest()["cases"], strict=True):
        uplink = 2 + int(re.search(r"spine(\d)", links)[1])
        assert f'"link0up"/><link_ctn id="link{uplink}up"' in Path("sim", case["folder"],
                                                                   "platform.xml").read_text()


def test_a_calibration_is_marked_and_its_phases_never_count(namespaces, tmp_path):
    run = recorded(tmp_path, lab("fat-tree:hosts=4,leaves=1,rate=100Mbps"), "calibration")
    made = simulate(run, "--calibration", run, "--with", "pfc=false")
    origins = {setting["name"]: setting["origin"] for setting in made["settings"]}
    assert [origins[name] for name in ("efficiency", "mtu", "pfc", "buffer")] == [
        "fitted", "read", "supplied", "defaulted"]
    result = ask("validate", run, "--from", "simgrid", "sim", "--max-error", "90%", status=1)
    assert codes_of(result) == {"used-to-fit", "nothing-scored"}
    assert abs(jobs_of(result, 5)["probe"]["alone"]["error"]) < 0.3


@pytest.mark.parametrize("simulator, seconds, lost", [
    ("htsim", 117e-6, "Flow Roce_2_3"), ("htsim-uec", 116e-6, "Flow Uec_2_3"),
    ("goal", 80.1e-6, "Host 3"), ("astra-sim", 115e-6, "sys[1] finished"),
    ("astra-sim-ns3", 117e-6, "0b000201 0b000301 10003")])
def test_a_real_simulators_output_is_read_and_a_gap_in_it_refused(namespaces, tmp_path, simulator,
                                                                  seconds, lost):
    run = recorded(tmp_path, lab("fat-tree:hosts=4,leaves=1,rate=200Mbps"), jobs=[SMALL[5]],
                   message_times="true")
    ask("export", "--to", simulator, "-o", "sim", *SMALL)
    output = Path("sim/arm0-trial0-alone0/output.txt")
    assert "run.sh first" in refusal_of("validate", run, "--from", simulator, "sim")
    if simulator == "astra-sim-ns3":
        output.touch()
        output = output.with_name("fct.txt")
    text = (ROOT / f"tests/fixtures/{simulator}-{output.name}").read_text()
    output.write_text(text)
    score = jobs_of(ask("validate", run, "--from", simulator, "sim"))["a"]["alone"]
    assert score["predicted_s"] == pytest.approx(seconds, rel=0.01)
    assert (score["p99"] is None) == (simulator in ("goal", "astra-sim"))
    assert (score["flow_time"] is None) != simulator.startswith("htsim")
    output.write_text("".join(line for line in text.splitlines(True) if lost not in line))
    assert "never" in refusal_of("validate", run, "--from", simulator, "sim")


def predicted_s(fabric, job, *words, folder="sim"):
    simulate("--fabric", fabric, "--job", job + ",name=a", "--set", "trials=1", "--iterations", "2",
             *words, folder=folder)
    result = ask("validate", "--from", "simgrid", folder)
    return [arm["jobs"][0]["alone"]["predicted_s"] for arm in result["arms"]]


def test_simgrid_gives_each_flow_to_a_peer_its_own_path():
    fabric = "fat-tree:hosts=2,leaves=2,spines=4,rate=400Gbps,uplink=100Gbps"
    one, four = predicted_s(fabric, "pipeline,size=1GB,paths=disjoint", "--compare", "flows=1,4")
    assert one / four == pytest.approx(4, rel=0.02)


def test_simgrid_spreads_a_flow_where_routing_is_adaptive():
    fabric = "fat-tree:hosts=2,leaves=2,spines=3,rate=400Gbps,uplink=100Gbps"
    [hashed] = predicted_s(fabric, "pipeline,size=5GB", folder="hashed")
    [adaptive] = predicted_s(fabric + ",forwarding=adaptive", "pipeline,size=5GB")
    assert hashed / adaptive == pytest.approx(3, rel=0.02)


@pytest.mark.parametrize("job", ["all-to-all,size=60KB", "moe,size=60KB"])
def test_traffic_forwarded_between_three_hosts_rails_replays_to_its_end(job):
    fabric = "rail-only:hosts=3,nics=2,rate=8Gbps,in-host="
    [fast], [slow] = (predicted_s(fabric + rate, job, "--set", "routing=rail", folder=rate)
                      for rate in ("800Gbps", "80Mbps"))
    assert slow > 10 * fast


def test_simgrid_receives_the_next_microbatch_while_it_computes():
    [step] = predicted_s("fat-tree:hosts=4,leaves=1,rate=8Gbps",
                         "training,schedule=gpipe,pp=4,microbatches=8,step_time=33ms,pp_size=80MB",
                         "--with", "efficiency=100%")
    # Each way, 10 sends of 10 ms follow each other, with four passes of 1 or 2 ms between them.
    assert step == pytest.approx(2 * 10 * 0.01 + 4 * 0.003, rel=0.02)


def test_simgrid_computes_only_when_all_of_a_wide_exchange_has_ended():
    [step] = predicted_s("fat-tree:hosts=12,leaves=1,rate=8Gbps", "moe,size=12MB,expert_time=30ms",
                         "--with", "efficiency=100%")
    assert step == pytest.approx(0.011 + 0.03 + 0.011, rel=0.02)


@pytest.mark.parametrize("simulator, fabric, size, cause", [
    ("htsim", "fat-tree:hosts=4,leaves=2,spines=1,rate=1Gbps,uplink=2Gbps", "1M", "differ in rate"),
    ("htsim", "fat-tree:hosts=6,leaves=2,spines=2,rate=1Gbps", "1M", "whole number"),
    ("goal", "dual-plane:hosts=2,nics=1,rate=1Gbps", "1M", "one cable")])
def test_what_a_simulator_would_get_wrong_is_refused(simulator, fabric, size, cause):
    assert cause in refusal_of("export", "--to", simulator, "-o", "sim", "--fabric", fabric,
                               "--job", f"pipeline,size={size}")
    assert not list(Path().iterdir())


def test_a_csv_is_scored_by_the_textbook(record):
    measured = jobs_of(report(record))["a"]
    mean = measured["alone"]["mean_s"]
    Path("p.csv").write_text(f"My simulator\nJob;Phase;iteration_s;flow_s\na;alone;{3 * mean};0,5\n"
                             f"a;alone;{5 * mean}\na;together;{8 * mean}\n".replace(".", ","))
    result = ask("validate", record, "--from", "mine", "p.csv")
    job = jobs_of(result)["a"]
    assert job["alone"]["error"] == pytest.approx(3)
    assert job["alone"]["kolmogorov_smirnov"] == pytest.approx(1)
    assert job["alone"]["wasserstein_s"] == pytest.approx(3 * mean, rel=0.01)
    assert job["slowdown"]["predicted"] == pytest.approx(2)
    # A rank's two messages follow each other, and fill the iteration.
    assert job["alone"]["flow_time"]["measured_s"] == pytest.approx(mean / 2, rel=0.3)
    assert jobs_of(result)["b"]["alone"]["error"] is None and codes_of(result) == {"not-scored"}


def test_the_gate_fails_on_a_phase_that_was_asked_for_and_has_no_score(record):
    mean = jobs_of(report(record))["a"]["alone"]["mean_s"]
    Path("p.csv").write_text(f"job,kind,mean_s,seed\na,alone,{mean},7\na,together,99,7\n")
    gate = ["validate", record, "--from", "mine", "p.csv", "--max-error", "10%"]
    assert codes_of(ask(*gate, "--only", "alone", status=1)) == {"not-scored", "unknown-column"}
    assert "prediction-error" in codes_of(ask(*gate, "--only", "a", status=1))
    [unknown] = ask(*gate, "--only", "a", "--only", "alone")["findings"]
    assert unknown["subjects"] == ["seed"]
    assert "did you mean 'alone'" in refusal_of(*gate, "--only", "alon")


def test_an_imported_collective_is_exported_and_scored():
    Path("t.csv").write_text("ms\n1.5\n1.5\n")
    ask("import", "--alone", "t.csv", "--pattern", "alltoall", "--ranks", 4, "--size", "1MB",
        "-o", "t.h5")
    assert "--fabric" in refusal_of("export", "t.h5", "--to", "simgrid", "-o", "sim")
    simulate("t.h5", "--fabric", "fat-tree:hosts=8,leaves=1,rate=8Gbps", "--with",
             "efficiency=100%", "--with", "latency=0s")
    [job] = jobs_of(ask("validate", "t.h5", "--from", "simgrid", "sim")).values()
    assert job["alone"]["error"] == pytest.approx(-0.5, abs=0.01)


def test_a_log_of_nccl_tests_is_exported_on_its_own_hosts():
    jobs = ask("import", ROOT / "tests/fuzz/seeds/log/all_reduce.log", "-o", "t.h5")["arms"]
    hosts = sorted(set(table("ranks", "t.h5")["host"]))
    simulate("t.h5", "--fabric", f"fat-tree:hosts={len(hosts)},nics=2,leaves=1,rate=8Gbps,names="
             + ",".join(hosts))
    scored = ask("validate", "t.h5", "--from", "simgrid", "sim")["arms"]
    assert len(scored) == len(jobs)
    assert all(job["alone"]["predicted_s"] > 0 for arm in scored for job in arm["jobs"])


@pytest.mark.parametrize("text, cause", [
    ("job,time\na,1", "no header"), ("job,mean_s\nc,1", "job"), ("job,mean_s\na,0,5", "more cells"),
    ("job;mean_s\na;1,234", "plain number"), ("job,mean_s\na,5ms", "plain number"),
    ("mean_s\n1", "must name its job"), ("job,mean_s\na,1\na,2", "another mean_s")])
def test_a_doubtful_csv_is_refused(record, text, cause):
    Path("p.csv").write_text(text)
    assert cause in refusal_of("validate", record, "--from", "mine", "p.csv")


@needs_samples
def test_the_tests_own_chakra_reader_reads_a_real_trace():
    nodes = exports.chakra_nodes(SAMPLES / "sim/chakra_ring_sendrecv.0.et")
    assert any(kind == 5 and values["comm_size"] > 0 and values["comm_dst"] == 1
               for kind, values in nodes)
