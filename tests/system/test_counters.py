"""NIC and switch counters that change while a run samples them."""
import json
import shutil
from pathlib import Path

from benchmarks.launch import BUILD, CROSSTALK, lab
from harness import (SAMPLES, call, codes_of, jobs_of, measure, mpirun, needs_samples, run_words,
                     started, table, wait_for)

PORT = "sys/class/infiniband/mlx5_0/ports/1"
JOB = "pingpong,name=a,size=1000,compute=2ms,transport=tcp"
STEPS = 4


def replace(path, text):
    """As the kernel does: a reader never sees half of it."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path("draft").write_text(f"{text}\n")
    Path("draft").replace(path)


def write_port(files):
    for name, text in files.items():
        replace(f"{PORT}/{name}", text)


def write_roce_port():
    write_port({"state": "4: ACTIVE", "link_layer": "Ethernet"})
    replace("sys/class/infiniband/mlx5_0/device/net/lo/dev_port", 0)


def write_ethtool(driver, statistics):
    replace("ethtool", " ".join([driver, *(f"{name} {n}" for name, n in statistics.items())]))


def launcher(*options):
    return mpirun(2, "-x", f"CROSSTALK_SYSFS={Path('sys').absolute()}", *options)


def measure_while_changing(write_step, duration="3s"):
    """Writes step 0, and each further one when the run has sampled the one before."""
    def reads():
        return Path("ethtool.log").stat().st_size

    Path("ethtool.log").touch()
    write_step(0)
    command = launcher("-x", f"LD_PRELOAD={BUILD / 'tests/libfake_ethtool.so'}",
                       "-x", f"FAKE_ETHTOOL={Path('ethtool').absolute()}")
    command += run_words("--json", "--nic", "mlx5_0", jobs=[JOB], duration=duration,
                         counter_interval="20ms")
    with started(command) as process:
        for step in range(1, STEPS + 1):
            wanted = reads() + 3
            wait_for(lambda: reads() >= wanted or process.poll() is not None)
            write_step(step)
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return json.loads(output)


def test_an_mlx5_port_with_words_wraps_gaps_and_moving_names():
    def write_step(step):
        write_port({"counters/port_xmit_data": 2**60 + 1000 * step,
                    "counters/port_rcv_data": "N/A (no PMA)",
                    "hw_counters/np_ecn_marked_roce_packets": 7 * step,
                    "hw_counters/np_cnp_sent": "" if step == 2 else 5 * step,
                    "hw_counters/out_of_sequence": (2**32 - 25 + 10 * step) % 2**32})
        write_ethtool("mlx5_core", {**({"rx_prio0_pause": 10**6} if step > 1 else {}),
                                    "rx_prio3_pause": 100 + step, "rx_prio4_pause": 20 * step,
                                    "rx_prio3_pause_duration": 2500 * step,
                                    "tx_pause_storm_warning_events_xy": 9})

    write_roce_port()
    result = measure_while_changing(write_step)
    alone = jobs_of(result)["a"]["alone"]
    assert {"rdma_bytes_out": 16000, "rdma_bytes_in": None, "rdma_ecn_marks_in": 28,
            "cnps_sent": 20, "cnps_handled": None, "out_of_sequence": 40, "pause_frames_in": 84,
            "pause_frames_in.prio3": 4, "pause_us_in": 10000}.items() <= alone["counters"].items()
    assert "N/A (no PMA)" in alone["counters_absent"]["rdma_bytes_in"]
    assert "counter-lost" not in codes_of(result)

    counters, samples = table("counters"), table("counter_samples")
    row = list(counters["source"]).index(str(Path(PORT, "counters/port_xmit_data").absolute()))
    assert sorted(set(samples["value"][samples["counter"] == row] - 2**60)) == [
        1000 * step for step in range(STEPS + 1)]

    assert "84 (" in call([CROSSTALK, "report", "run.h5", "--html", "page.html"]).stdout
    page = Path("page.html").read_text()
    assert (page.index("iterations and counters over time") < page.index("pause_frames_in, summed")
            < page.index("rdma_ecn_marks_in, summed") < page.index("bytes_out, summed"))


def test_a_reset_loses_the_count_and_says_so():
    def write_step(step):
        write_port({"hw_counters/rp_cnp_handled": 500 if step < 2 else 300 * step - 600,
                    "hw_counters/np_cnp_sent": step})
        write_ethtool("mlx5_core", {"rx_global_pause": 0})

    write_roce_port()
    result = measure_while_changing(write_step)
    alone = jobs_of(result)["a"]["alone"]
    assert (alone["counters"]["cnps_handled"], alone["counters"]["cnps_sent"]) == (None, STEPS)
    assert "reset" in alone["counters_absent"]["cnps_handled"]
    assert "counter-lost" in codes_of(result)


def test_a_phase_waits_for_a_slow_refresh():
    write_roce_port()
    write_port({"hw_counters/lifespan": 1500, "hw_counters/np_cnp_sent": 0})
    measure(launcher(), "--nic", "mlx5_0", jobs=[JOB], trials=2)
    phases = table("phases")
    assert phases["open_ns"][1] - phases["close_ns"][0] > 1.5e9
    samples = table("counter_samples")
    assert samples["time_ns"][samples["phase"] == 0].max() < phases["open_ns"][1] - 1.5e9


@needs_samples
def test_a_real_infiniband_tree_with_a_counter_at_its_ceiling():
    shutil.copytree(SAMPLES / "counters/sysfs-mlx5", "sys", copy_function=shutil.copyfile)
    write_port({"counters/symbol_error": 65535})
    result = measure(launcher(), "--nic", "mlx5_0:1", jobs=["pingpong,name=a,size=8,transport=mpi"])
    alone = jobs_of(result)["a"]["alone"]
    assert (alone["counters"]["transmit_wait"], alone["counters"]["symbol_errors"]) == (0, None)
    assert "16-bit ceiling" in alone["counters_absent"]["symbol_errors"]
    assert "InfiniBand" in alone["counters_absent"]["pause_frames_in"]


def test_the_kernel_answers_for_a_real_interface_and_bytes_are_told_apart(namespaces):
    result = measure(lab("fat-tree:hosts=2,nics=2,leaves=1,rate=100Mbps"),
                     jobs=["ring-allgather,name=a,size=400000,ranks=0-3,transport=tcp"])
    job = jobs_of(result)["a"]
    assert "veth's ethtool statistics" in job["alone"]["counters_absent"]["pause_frames_in"]
    assert job["traffic"] == {"nic_bytes": 600000, "in_host_bytes": 600000, "nics": 4,
                              "nics_loaded": 2}
    assert not any(code.startswith("payload-") for code in codes_of(result))


def test_a_switch_command_is_sampled_on_the_runs_time_axis():
    Path("poll").write_text('echo >>calls; n=$(wc -l <calls)\n'
                            'echo switch,port,pause_frames,queue_depth\n'
                            'echo leaf0,swp1,$((100 * n)),$((n == 4 ? 9000 : 10))\n'
                            'echo leaf0,swp2,7,0\n')
    result = measure(mpirun(2), "--switch-counters", "sh poll", "--switch-interval", "100ms",
                     jobs=[JOB], duration="1500ms")
    alone = jobs_of(result)["a"]["alone"]
    calls = len(Path("calls").read_text())
    # The first call only lists the series, and the second is the phase's start.
    assert alone["counters"]["switch_pause_frames"] == 100 * (calls - 2) > 400
    assert alone["counters"]["switch_queue_depth"] == 9000
    assert alone["counters_most_at"]["switch_pause_frames"] == "leaf0/swp1"
    samples, phases = table("counter_samples"), table("phases")
    times = samples["time_ns"][table("counters")["on_switch"][samples["counter"]] == 1]
    assert times.min() < phases["open_ns"][0] < phases["close_ns"][0] < times.max()


def test_a_series_that_the_first_call_lacked_is_named_once():
    Path("poll").write_text("echo switch,port,errors; echo leaf0,swp1,0\n"
                            "if [ -e called ]; then echo leaf0,swp2,5; fi; touch called\n")
    done = call(mpirun(2) + run_words("--switch-counters", "sh poll", jobs=[JOB]))
    [warning] = [line for line in done.stderr.splitlines() if "is not recorded" in line]
    assert "swp2" in warning
