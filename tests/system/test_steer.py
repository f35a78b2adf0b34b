"""`--steering-out` and `steer` on the emulated NIC. test_soft_roce_hosts.py has real programs."""
import csv
import shutil
from pathlib import Path

import pytest
from pytest import approx

from benchmarks.launch import BUILD, CROSSTALK, ROOT, lab
from harness import (SWITCHES, call, complaints, findings_of, mpirun, refusal_of, report, run_words,
                     table, uplink_bytes)

FABRIC = "fat-tree:hosts=4,leaves=2,spines=4,rate=100Mbps"
LAB = lab(FABRIC, "--rdma")
STREAMS = ["pipeline,name=a,size=1MB,ranks=0,2,flows=2,traffic_class=106",
           "pipeline,name=b,size=1MB,ranks=1,3,flows=2"]
SEED = (ROOT / "tests/fuzz/seeds/steering/paths.csv").read_text()


@pytest.fixture(scope="module")
def chosen(namespaces, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chosen")
    call(LAB + run_words("--compare", "paths=collide,disjoint", "--steering-out",
                         str(folder / "disjoint.csv"), jobs=STREAMS, output=folder / "run.h5"))
    call([CROSSTALK, "report", folder / "run.h5", "--steering-arm", "paths=collide",
          "--steering-out", folder / "collide.csv"])
    return folder


def steered(table_file, *program, status=0, launcher=LAB):
    return call([*launcher, CROSSTALK, "steer", str(table_file), "--", *program], status).stderr


def test_the_table_has_the_last_arms_flows_and_the_report_points_to_it(chosen):
    record = chosen / "run.h5"
    flows, phases, ranks = (table(name, record) for name in ("flows", "phases", "ranks"))
    [phase] = ((phases["arm"] == 1) & (phases["kind"] == "together")).nonzero()[0]
    kept = (flows["phase"] == phase) & (flows["bytes"] > 0)
    rows = list(csv.reader((chosen / "disjoint.csv").read_text().splitlines()))[2:-1]
    assert len(rows) == 4 and rows == [
        [f"h{source}", ranks["address"][source], f"h{to}", ranks["address"][to], str(label),
         "106" if source == 0 else "", ""]
        for source, to, label in zip(*(flows[key][kept] for key in
                                       ("source", "destination", "flow_label")))]
    [cure] = findings_of(report(record), "cure")
    assert "--steering-arm 'paths=disjoint'" in cure["advice"]


@pytest.mark.parametrize("policy, busiest", [("collide", 1), ("disjoint", 0.25)])
def test_a_program_that_sets_no_label_is_steered_flow_by_flow(chosen, policy, busiest):
    said = steered(chosen / f"{policy}.csv", *run_words(*SWITCHES, jobs=STREAMS, paths="native"))
    [phase] = (table("phases")["kind"] == "together").nonzero()[0]
    sent = uplink_bytes(phase).values()
    assert max(sent) / sum(sent) == approx(busiest, abs=0.1)
    assert "h0: steered 4 QPs." in said and "h2: steered 0 QPs; left alone 4 with no entry" in said


def test_the_program_keeps_its_status_and_gets_its_signals(chosen):
    script = 'trap "exit 7" USR1; kill -USR1 $PPID; for n in {1..100}; do sleep 0.1; done'
    shell = [*LAB, "sh", "-c", '"$@"; echo "status $?" >&2', "sh"]
    said = steered(chosen / "disjoint.csv", "bash", "-c", script, launcher=shell)
    assert said.count("status 7") == said.count("steered nothing") == 4


def test_a_table_of_old_addresses_is_refused_before_the_program_starts(chosen):
    Path("t.csv").write_text((chosen / "disjoint.csv").read_text().replace(",198.", ",199."))
    assert "which no RDMA port there has" in steered("t.csv", "touch", "started", status=2)
    assert not Path("started").exists()


@pytest.mark.quick
@pytest.mark.parametrize("old, new, cause", [
    ("h0", "elsewhere", "t.csv: it is for other hosts, such as elsewhere"),
    ("end\n", "", "t.csv:5: the last row is not 'end'"),
    ("source_gid", "gid", "no steering table"),
    ("flow_label", "label", "t.csv:2: the header needs one column flow_label"),
    ("4711", "0", "t.csv:3: flow_label"), ("4711,106", "4711,256", "t.csv:3: traffic_class"),
    (",815,,3", "", "t.csv:4: flow_label"), ("815,,3", "815,,3,4", "more cells"),
    ("fd00::1:1", "10.0.1", "t.csv:5: destination_gid: '10.0.1' is not an IP address"),
    ("fd00::1,h2,fd00::1:1", "10.0.0.1,h2,10.0.1.1", "t.csv:5: an earlier row gives these two")])
def test_a_foreign_or_damaged_table_is_refused(old, new, cause):
    Path("t.csv").write_text(SEED.replace(old, new))
    assert cause in refusal_of("steer", "t.csv", "--", "touch", "started")
    assert not Path("started").exists()


def test_a_run_with_no_labels_is_refused_before_it_measures():
    words = run_words("--steering-out", "t.csv", jobs=["pipeline,size=1MB"])
    assert "sets no flow labels" in complaints(call(mpirun(2) + words, status=2).stderr)[0]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("option, cause", [("--fault=ignore-flow-label", "steering failed"),
                                           ("--infiniband", "")])
def test_no_table_is_written_where_labels_choose_no_path(namespaces, option, cause):
    words = run_words("--steering-out", "t.csv", jobs=STREAMS,
                      paths="disjoint" if cause else "hash")
    [complaint] = complaints(call(lab(FABRIC, "--rdma", option) + words, status=2).stderr)
    assert (cause or "takes verbs on RoCE") in complaint
    assert report()["complete"] and not Path("t.csv").exists()


def test_the_record_is_never_replaced_by_its_table(chosen):
    shutil.copy(chosen / "run.h5", ".")
    assert "replace the record" in refusal_of("report", "run.h5", "--steering-out", "./run.h5",
                                              "--force")


@pytest.mark.quick
def test_the_library_brings_one_function_and_no_cxx_runtime():
    library = str(BUILD / "libcrosstalk-steer.so")
    assert "libstdc++" not in call(["readelf", "--dynamic", library]).stdout
    symbols = call(["nm", "--dynamic", "--defined-only", library]).stdout
    assert [line.split()[2] for line in symbols.splitlines() if " T " in line] == [
        "ibv_modify_qp@@IBVERBS_1.1"]
