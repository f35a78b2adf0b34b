"""The verbs transport between hosts, on the lab's emulated RoCE NICs."""
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, lab
from harness import (ANY_HOST_SPEED, SCHEDULED, SWITCHES, accept, assert_every_arm_measured, call,
                     codes_of, complaints, errors_of, findings_of, jobs_of, measure, report,
                     run_words, table, uplink_bytes)
from misuse import MISUSE, answers_of

pytestmark = pytest.mark.usefixtures("namespaces")

PAIR = "fat-tree:hosts=2,leaves=2,spines=1,rate=50Mbps"
FOUR = "fat-tree:hosts=4,leaves=2,spines=1,rate=50Mbps"
FOUR_SPINES = "fat-tree:hosts=8,leaves=2,spines=4,rate=25Mbps"
STREAM = "pipeline,name=a,size=256KiB"


def roce(fabric, *options, faults=()):
    return lab(fabric, "--rdma", *options, faults=faults)


def with_quirks(options="0 0", variables=""):
    return roce(PAIR) + ["sh", "-c", f"""{variables} ECE_OPTIONS='{options}' \
        LD_PRELOAD="{BUILD}/tests/libverbs_quirks.so $LD_PRELOAD" exec "$0" "$@" """]


def counters_of(result):
    return jobs_of(result)["a"]["alone"]["counters"]


def test_every_pattern_runs_over_verbs_with_a_checked_payload():
    result = measure(roce("rail-optimized:hosts=2,nics=2,spines=2,rate=50Mbps"), "--compare",
                     "pattern=" + ",".join(SCHEDULED + ["rail-allreduce"]), "--compare",
                     "size=2,450007", jobs=["name=j,flows=2,qps=3"], duration="10ms",
                     min_iterations=1)
    assert_every_arm_measured(result, 2 * (len(SCHEDULED) + 1), iterations=1)
    assert (result["transport"], result["emulated"]) == ("verbs", True)
    assert list(table("ranks")["rdma_device"]) == ["mlx5_0", "mlx5_1"] * 2
    assert "gid-chosen" in codes_of(result), "the NIC checks ran"


def test_it_needs_no_root_and_no_locked_memory():
    as_user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="a lab ") as folder:
        os.chmod(folder, 0o777)
        program = shutil.copy(CROSSTALK, folder)
        words = [program if word == CROSSTALK else word
                 for word in ["prlimit", "--memlock=65536", *roce(PAIR), *run_words(jobs=[STREAM])]]
        options = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin", "HOME": folder}, **as_user}
        assert "libcrosstalk-verbs.so" in complaints(call(words, status=3, **options).stderr)[0]
        shutil.copy(BUILD / "libcrosstalk-verbs.so", folder)
        call(words, **options)
        result = report(Path(folder) / "run.h5")
    assert counters_of(result)["rdma_bytes_out"] > 5 * 256 * 1024


def test_the_nic_refuses_misuse():
    done = call(roce("fat-tree:hosts=1,leaves=1,rate=50Mbps") +
                [str(BUILD / "tests/verbs_misuse"), "3"])
    assert answers_of(done.stdout) == MISUSE


def test_ucx_cannot_use_the_nic_and_takes_no_other():
    done = call(roce(PAIR) + run_words(jobs=[STREAM], transport="ucx"), status=3)
    assert "`ucx_info -d` lists both NICs" in complaints(done.stderr)[0]


@pytest.mark.parametrize("faults", [[], ["ignore-flow-label"]])
def test_a_flows_queue_pairs_take_its_traced_path_unless_the_nic_ignores_labels(faults):
    measure(roce(FOUR_SPINES, faults=faults), *SWITCHES, qps=8, min_iterations=1,
            jobs=["pipeline,size=1MiB,ranks=0,4"])
    loaded = {port for port, sent in uplink_bytes(0).items() if sent > 100_000}
    traced = table("paths")["links"][0].split("\n")[1].removesuffix(" up")
    assert loaded and (loaded == {traced}) == (not faults)
    assert list(table("jobs")["qps"]) == [8] and sum(table("flows")["bytes"]) == 1 << 20


def test_pauses_spread_to_a_victim():
    result = measure(roce("fat-tree:hosts=8,leaves=2,spines=1,rate=50Mbps,uplink=200Mbps",
                          "--lossless"), "victim-flow", "--set", "victim.traffic_class=106",
                     "--set", "incast.size=2MB", "--set", "victim.size=1MB", min_iterations=2)
    assert jobs_of(result)["victim"]["slowdown"]["value"] > 1.5
    assert "pause-spreading" in codes_of(result)


def test_marks_bring_cnps_only_with_ecn():
    # Even at DCQCN's least rate, so many queue pairs overfill the link.
    plain, marked = (counters_of(measure(roce(FOUR, *options), "--force", min_iterations=2,
                                         jobs=["incast,name=a,size=512KiB,flows=16"]))
                     for options in ([], ["--ecn"]))
    assert plain["rdma_ecn_marks_in"] == plain["cnps_sent"] == 0
    assert marked["rdma_ecn_marks_in"] >= marked["cnps_sent"] > 0 < marked["cnps_handled"]


def test_the_page_draws_pfc_and_ecn_under_the_cdf_though_they_stay_still():
    measure(roce(PAIR, "--lossless", "--ecn"), jobs=[STREAM])
    call([CROSSTALK, "report", "run.h5", "--html", "page.html"])
    page = Path("page.html").read_text()
    assert (page.index("CDF of iteration times (emulated)") < page.index("pause_frames_in, summed")
            < page.index("rdma_ecn_marks_in, summed"))


def test_loss_is_recovered_and_counted():
    counters = counters_of(measure(roce(PAIR, faults=["loss:leaf0-spine0=3%"]), jobs=[STREAM],
                                   timeout="4s", min_iterations=10))
    assert counters["out_of_sequence"] >= 3 and counters["sequence_naks_in"] >= 3


def test_a_switch_link_with_a_small_mtu_passes_only_small_packets():
    launcher = roce(PAIR, faults=["mtu:leaf0-spine0=1500"])
    failed = call(launcher + run_words(jobs=[STREAM], timeout="2s"), status=3)
    assert "a switch whose MTU is smaller" in complaints(failed.stderr)[0]
    assert measure(launcher, "--force", jobs=[STREAM], mtu=1024)["complete"]


def test_a_host_link_with_a_small_mtu_lowers_its_ports():
    result = measure(roce(FOUR, faults=["mtu:h1-leaf0=1500"]), jobs=["ring-allreduce,size=64KiB"])
    assert {tuple(each["subjects"]) for each in findings_of(result, "config-mismatch")} == {
        ("h1/mlx5_0:1",)}
    assert set(table("flows")["mtu"]) == {1024, 4096}


@pytest.mark.parametrize("fault, cause", [
    ("freeze:h1@6s", "rank 1 on h1 (mlx5_0:1) is stopped"),
    ("down:h1-leaf1@6s", "the link h1-leaf1 of rank 1")])
def test_a_frozen_host_or_a_cut_link_is_named(fault, cause):
    command = roce(PAIR, faults=[fault]) + run_words(jobs=[STREAM], duration="60s", timeout="2s")
    assert cause in complaints(call(command, status=3).stderr)[0]


def test_a_flap_too_short_to_be_polled_is_recorded():
    measure(roce(PAIR, faults=[f"down:h1-leaf1@{at}s+40ms" for at in (5, 5.5)]), jobs=[STREAM],
            duration="6s", timeout="8s")
    events = table("events")
    assert {"nic-event", "link-flap"} & set(events["code"])
    assert all("rank 1 on h1" in summary for summary in events["summary"])


def test_a_job_with_many_peers_connects_by_relay_and_runs_twice_on_the_same_queue_pairs():
    result = measure(roce("fat-tree:hosts=4,nics=2,leaves=1,rate=50Mbps"), min_iterations=1,
                     jobs=["all-to-all,name=a,size=60k,ranks=0-5",
                           "pingpong,size=1k,ranks=6-7,background=true"])
    assert result["complete"] and jobs_of(result)["a"]["slowdown"]["value"] > 0
    assert len(set(table("flows")["phase"])) == 2


def test_ece_is_reduced_to_what_both_nics_have():
    measure(with_quirks("6 3"), jobs=["pingpong,size=1k"])
    assert list(table("flows")["ece_options"]) == [2, 2]
    measure(with_quirks("6 3", "NCCL_IB_ECE_ENABLE=0"), "--force", jobs=["pingpong,size=1k"])
    assert not table("flows")["ece_options_valid"].any()


def test_small_messages_go_inline_within_the_nics_limit():
    done = call(with_quirks() + run_words("--compare", "size=64,200", jobs=["pingpong"],
                                          duration="5ms", warmup="0s"))
    assert {line for line in done.stderr.splitlines() if line.startswith("inline")} == {"inline 64"}


def test_a_failure_carries_the_nics_own_event():
    done = call(with_quirks(variables="BREAK_KEY=1") + run_words(jobs=[STREAM]), status=3)
    assert "remote access error" in done.stderr + Path("run.h5.hang.txt").read_text()
    assert "The NIC reported 'local access violation" in Path("run.h5.hang.txt").read_text()


@pytest.mark.parametrize("options, faults, errors", [
    (["--lossless", "--ecn"], [], []),
    ([], ["slow:leaf1-spine0=60%", "down:h0-leaf0"],
     [("link-down", "h0-leaf0"), ("slow-link", "leaf1-spine0")])])
def test_accept_names_the_faulty_parts_and_no_other(options, faults, errors):
    command = roce("fat-tree:hosts=9,leaves=3,spines=2,rate=20Mbps", *options, faults=faults)
    assert errors_of(accept(command, ANY_HOST_SPEED, status=1 if errors else 0)) == errors
    assert report()["transport"] == "verbs"


def test_accept_gives_the_nics_own_diagnosis_of_a_pair_that_fails():
    lossy = roce(PAIR, faults=["loss:leaf0-spine0=99.9%"])
    done = call(lossy + [CROSSTALK, "accept", "-o", "run.h5", "--json", "--verbose",
                         "--set=timeout=15s"], status=1)
    cause = findings_of(json.loads(done.stdout), "unreachable")[0]["summary"]
    assert "mlx5_0" in cause and "retry counter exceeded" in cause
    pairs = table("pairs")
    assert pairs["error_valid"].all() and not pairs["latency_ns_valid"].any()
    assert "verbose: from rank 0 on h0 (mlx5_0:1) to rank 1" in done.stderr


def test_only_rdma_nics_can_ignore_a_label():
    done = call(lab(PAIR, faults=["ignore-flow-label"]) + ["true"], status=2)
    assert "add --rdma" in done.stderr
