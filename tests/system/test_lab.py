"""The emulated fabric, and the large effects that it must show."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, lab
from benchmarks.processes import descendants, is_alive
from harness import call, codes_of, jobs_of, measure, report, run_words, started, table, wait_for

pytestmark = pytest.mark.usefixtures("namespaces")

RATE = 100e6 / 8


def fat_tree(hosts=4, spines=1, rate=RATE):
    return lab(f"fat-tree:hosts={hosts},leaves=2,spines={spines},rate={8 * rate / 1e6:g}Mbps")


def rings(*rank_lists):
    return [f"ring-allreduce,size=512KiB,ranks={ranks}" for ranks in rank_lists]


def test_any_mpi_program_runs_with_a_rank_on_each_host():
    lines = call(fat_tree() + [str(BUILD / "tests/plain_mpi")]).stdout.splitlines()
    assert sorted(lines) == ["0 h0 6", "1 h1 6", "2 h2 6", "3 h3 6"]


def test_the_program_gives_the_exit_status():
    call(fat_tree() + ["sh", "-c", "exit 7"], status=7)
    assert "cannot find" in call(fat_tree() + ["no-such-program"], status=2).stderr


def test_it_needs_no_root():
    as_user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="a lab ") as folder:
        os.chmod(folder, 0o777)
        program = shutil.copy(CROSSTALK, folder)
        words = fat_tree() + run_words("interference")
        call([program if word == CROSSTALK else word for word in words], cwd=folder,
             env={"PATH": "/usr/bin:/bin", "HOME": folder}, **as_user)
        assert report(Path(folder) / "run.h5")["emulated"]


@pytest.mark.parametrize("transport", ["tcp", "mpi"])
def test_jobs_on_one_uplink_slow_each_other(transport, monkeypatch):
    # Open MPI's handshake for a large message can queue behind the data going the other way, which
    # at random makes a ring half as slow again with the link to itself.
    monkeypatch.setenv("OMPI_MCA_btl_tcp_eager_limit", str(1 << 20))
    rate = RATE / 4  # slow enough that the link sets the pace on a busy machine too
    result = measure(fat_tree(rate=rate), jobs=rings("0,2", "1,3"), transport=transport,
                     duration="500ms")
    assert result["emulated"] and "payload-bypassed-nic" not in codes_of(result)
    for job in jobs_of(result).values():
        assert job["slowdown"]["value"] > 1.4
        assert job["alone"]["busbw_GBps"] * 1e9 < 1.05 * rate
        assert job["alone"]["counters"]["bytes_out"] > job["alone"]["iterations"] * 2 * 512 * 1024


def test_jobs_under_different_leaves_do_not():
    result = measure(fat_tree(), jobs=rings("0,1", "2,3"), duration="500ms")
    assert all(job["slowdown"]["value"] < 1.25 for job in jobs_of(result).values())


def test_trials_draw_different_paths_and_phases_of_one_trial_the_same():
    result = measure(fat_tree(spines=2), "--compare", "warmup=20ms,21ms", trials=12,
                     jobs=["pipeline,size=512KiB,ranks=0,2,background=true",
                           "pipeline,size=512KiB,ranks=1,3,background=true"],
                     duration="200ms", warmup=None)
    first, second = ([mean > 1.5 * 512 * 1024 / RATE
                      for mean in arm["jobs"][0]["together"]["trial_means_s"]]
                     for arm in result["arms"])
    assert first == second and set(first) == {False, True}


def test_an_incast_is_timed_by_arrival_and_not_by_sending():
    result = measure(fat_tree(), jobs=["incast,size=16KiB"], duration="500ms")
    assert jobs_of(result)["incast"]["alone"]["mean_s"] > 0.9 * 3 * 16384 / RATE


def test_a_starved_job_is_reported_and_gets_no_figures():
    jobs = ["pipeline,name=victim,size=6MiB,ranks=0,2",
            "pipeline,name=hog,size=8MiB,ranks=1,3,flows=128,background=true"]
    result = measure(fat_tree(), jobs=jobs, timeout="1.2s", min_iterations=2)
    victim = jobs_of(result)["victim"]
    assert "starved" in codes_of(result) and result["complete"]
    assert victim["together"]["mean_s"] is None and victim["slowdown"] is None
    assert victim["alone"]["mean_s"] > 0


def test_three_jobs_fills_the_launch():
    result = measure(fat_tree(hosts=8, spines=2), "three-jobs")
    assert [job["pattern"] for job in jobs_of(result).values()] == [
        "ring-allreduce", "reduce-scatter-incast", "all-to-all"]
    assert set(table("iterations")["rank"]) == set(range(8))


@pytest.mark.parametrize("options, least, most", [([], 20, 20), (["--limit-icmp"], 1, 12)])
def test_switches_answer_probes_freely_or_at_linuxs_default_rate(options, least, most):
    Path("probe.py").write_text("""if True:
        import select, socket
        probes = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(20)]
        for probe in probes:
            probe.setsockopt(socket.SOL_IP, socket.IP_TTL, 1)
            probe.setsockopt(socket.SOL_IP, 11, 1)  # IP_RECVERR
            probe.sendto(b"", ("198.18.0.4", 33434))
        if socket.gethostname() == "h0":
            print(sum(bool(select.select([probe], [], [], 0.1)[0]) for probe in probes))""")
    done = call(lab("fat-tree:hosts=2,leaves=1,rate=100Mbps", *options) +
                ["/usr/bin/python3", "probe.py"])
    assert least <= int(done.stdout) <= most


def visible_state():
    listings = [subprocess.check_output(["ip", kind, "list"]) for kind in ("link", "netns")]
    folders = [sorted(os.listdir(folder)) for folder in ("/run", "/dev/shm", "tmp")]
    return listings, folders, Path("/proc/self/mounts").read_text(), Path("/etc/hosts").read_text()


@pytest.mark.parametrize("way", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_nothing_is_left_behind_when_it_is_killed(way, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin:/sbin")
    monkeypatch.setenv("TMPDIR", str(Path("tmp").absolute()))
    os.mkdir("tmp")
    before = visible_state()
    with started(fat_tree() + run_words("interference", trials=20)) as run:
        next(line for line in run.stderr if " saved " in line)
        inside = descendants(run.pid)
        run.send_signal(way)
        assert run.wait(timeout=30) != 0
    assert len(inside) >= 10
    wait_for(lambda: not any(map(is_alive, inside)), timeout=10)
    assert visible_state() == before
    assert report()["phases"] >= 1


def test_a_rate_beyond_the_cpus_is_warned_of():
    done = call(lab("fat-tree:hosts=2,leaves=1,rate=400Gbps") + ["true"])
    assert "measures the CPU" in done.stderr
