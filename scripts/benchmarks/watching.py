"""What `watch` costs: its CPU on one host, and its memory over simulated days."""
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from benchmarks.figure import MIB, Figure
from benchmarks.launch import BUILD, CROSSTALK, SPEED, output_of
from benchmarks.processes import read_process_file

NICS = 8
PORT_FILES = ["counters/port_xmit_data", "counters/port_rcv_data", "counters/port_xmit_packets",
              "counters/port_rcv_packets", *(f"hw_counters/{name}" for name in (
                  "np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled rp_cnp_ignored "
                  "out_of_sequence packet_seq_err local_ack_timeout_err roce_adp_retrans "
                  "req_transport_retries_exceeded out_of_buffer").split())]
PORT_STATISTICS = [
    "link_down_events_phy", "rx_pcs_symbol_err_phy", "rx_crc_errors_phy", "rx_corrected_bits_phy",
    *(f"{way}_{name}" for way in ("rx", "tx") for name in (
        "bytes_phy", "discards_phy", "pause_ctrl_phy", "prio3_pause", "prio3_pause_duration"))]
# mlx5 lists about 60 statistics for each of its 63 channels.
CHANNEL_STATISTICS = [f"rx{channel}_statistic_{number}" for channel in range(63)
                      for number in range(60)]


def write_mlx5_host(folder: Path) -> None:
    for nic in range(NICS):
        files = {f"ports/1/{name}": "1" for name in PORT_FILES}
        files |= {"ports/1/state": "4: ACTIVE", "ports/1/link_layer": "Ethernet",
                  f"device/net/eth{nic}/dev_port": "0"}
        for name, text in files.items():
            path = folder / f"sys/class/infiniband/mlx5_{nic}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    (folder / "ethtool").write_text("mlx5_core " + " ".join(
        f"{name} 1" for name in CHANNEL_STATISTICS + PORT_STATISTICS))


def cpu_seconds_of(pid: int) -> float:
    fields = read_process_file(pid, "stat").rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch_cpu() -> Iterator[Figure]:
    seconds = 100
    with tempfile.TemporaryDirectory() as name:
        write_mlx5_host(Path(name))
        interfaces = "".join(f"ip link add eth{nic} type veth; " for nic in range(NICS))
        with subprocess.Popen(
                ["unshare", "-Urn", "sh", "-ec", f'ip link set lo up; {interfaces} exec "$@"', "sh",
                 "env", f"CROSSTALK_SYSFS={name}/sys", "FAKE_ETHTOOL=ethtool",
                 "FAKE_ETHTOOL_ONCE=1", f"LD_PRELOAD={BUILD}/tests/libfake_ethtool.so",
                 CROSSTALK, "watch", "-o", "w.h5", "--for", f"{seconds + 10}s",
                 "--prometheus", "w.prom",
                 "--nic", ",".join(f"mlx5_{nic}" for nic in range(NICS))],
                cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(5)
            before = cpu_seconds_of(process.pid)
            time.sleep(seconds)
            used = cpu_seconds_of(process.pid) - before
        if process.returncode != 0 or Path(name, "ethtool.log").stat().st_size < NICS * seconds:
            raise RuntimeError("the watch failed, or did not read its NICs")
    yield Figure("watch of 8 NICs at 1 s, % of a core", 100 * used / seconds, most=1)


def simulated_watch(hosts: int, seconds: int) -> tuple[list[float], float, float]:
    """Its peak memory in MiB after each seventh and at the end, its record's MiB, and its time."""
    with tempfile.TemporaryDirectory() as name:
        began = time.monotonic()
        printed = output_of([str(SPEED / "simulate_watch"), f"{name}/w.h5", str(hosts),
                             str(seconds)])
        return ([int(line) / 1024 for line in printed.split()],
                Path(name, "w.h5").stat().st_size / MIB, time.monotonic() - began)


def watch_memory() -> Iterator[Figure]:
    peaks, size, _ = simulated_watch(1, 7 * 86400)
    yield Figure("a simulated week of 8 NICs, memory after a day, MiB", peaks[0])
    yield Figure("  after the week, over that", peaks[6] / peaks[0], most=1.05)
    yield Figure("  while the record is merged, MiB", peaks[7])
    yield Figure("  the record, MiB", size)
    peaks, size, taken = simulated_watch(512, 700)
    yield Figure("700 simulated seconds of 4,096 NICs, memory, MiB", peaks[7])
    yield Figure("  the record, MiB an hour", size * 3600 / 700)
    yield Figure("  % of a core, with the simulation's own work", 100 * taken / 700)


CASES = (watch_cpu, watch_memory)
