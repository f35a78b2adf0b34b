"""Crosstalk beside other benchmarks, on two ranks of this host unless a case says otherwise."""
import ctypes
import json
import os
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from benchmarks.figure import MIB, Figure, interleaved, median_figure, ratios
from benchmarks.launch import SPEED, lab, mpirun, output_of, report_of

ROUNDS = 9
SIZE = 4 * MIB
LAB = lab("fat-tree:hosts=8,leaves=1,rate=200Mbps")


@contextmanager
def small_pages() -> Iterator[None]:
    """Crosstalk asks for huge pages and the peers do not, which alone would put it ahead."""
    set_thp_disable = partial(ctypes.CDLL(None).prctl, 41)
    set_thp_disable(1, 0, 0, 0)
    try:
        yield
    finally:
        set_thp_disable(0, 0, 0, 0)


def mean_seconds(launcher: list[str], job: str, duration: str = "500ms") -> float:
    report = report_of(launcher, "--job", job, "--set", "trials=1", "--set", f"duration={duration}",
                       "--set", "warmup=50ms", *(["--nic", "lo"] if launcher != LAB else []))
    return float(report["arms"][0]["jobs"][0]["alone"]["mean_s"])


def pingpong() -> Iterator[Figure]:
    transports = ("shm", "mpi")
    bare, timed, *own = interleaved(
        25, lambda: float(output_of([*mpirun(2), str(SPEED / "bare_pingpong")])),
        lambda: float(output_of([*mpirun(2), str(SPEED / "bare_pingpong"), "timed"])),
        *(partial(mean_seconds, mpirun(2), f"pingpong,size=8,transport={transport}", "100ms")
          for transport in transports))
    yield median_figure("a bare MPI loop's round trip, ns", [time * 1e9 for time in bare])
    yield median_figure("the same loop, polled and timed, over that", ratios(timed, bare))
    for transport, times in zip(transports, own):
        yield median_figure(f"8-byte pingpong over {transport}, time over the bare loop's",
                            ratios(times, bare), most=1.10)


def client_output(server: str, port: int, client: str) -> str:
    """In a network of their own, since a server may listen on every interface."""
    return output_of(["unshare", "--map-root-user", "--net", "sh", "-ec", f"""
        ip link set lo up
        timeout 60 taskset -c 1 {server} >/dev/null &
        until ss -ltn | grep -q :{port}; do kill -0 $!; sleep .05; done
        timeout 60 taskset -c 0 {client}
        wait"""])


def netpipe_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        output_of([*mpirun(2), "NPopenmpi", "-s", "-p", "0", "-l", str(SIZE), "-u", str(SIZE),
                   "-n", "1000", "-o", f"{folder}/out"])
        return float(Path(folder, "out").read_text().split()[2])


def ucx_perftest_seconds() -> float:
    final = client_output("ucx_perftest", 13337,
                          f"ucx_perftest 127.0.0.1 -t tag_bw -s {SIZE} -n 3000 -w 500 -f -v")
    return SIZE / (float(final.splitlines()[-1].split(",")[5]) * MIB)  # its "MB" is 2^20


def iperf3_seconds() -> float:
    result = json.loads(
        client_output("iperf3 -s -1", 5201, "iperf3 -c 127.0.0.1 -t 1 -l 1M -J"))
    return 8 * SIZE / float(result["end"]["sum_received"]["bits_per_second"])


def stream() -> Iterator[Figure]:
    for transport, name, peer in (("mpi", "NetPIPE", netpipe_seconds),
                                  ("ucx", "ucx_perftest", ucx_perftest_seconds),
                                  ("tcp", "iperf3", iperf3_seconds)):
        with small_pages():
            theirs, own = interleaved(ROUNDS, peer, partial(
                mean_seconds, mpirun(2), f"pipeline,size={SIZE},transport={transport}"))
        yield median_figure(f"4 MiB stream over {transport}, GB/s",
                            [SIZE / time / 1e9 for time in own])
        yield median_figure(f"  over {name}'s", ratios(theirs, own), 0.98)


def allreduce_peer() -> Callable[[list[str], int], float] | None:
    """Gives the mean seconds of a call, over the ranks and the iterations."""
    def seconds(words: list[str], column: int) -> float:
        rows = (line.split() for line in output_of(words).splitlines())
        return float(next(row for row in rows if row[:1] == [str(SIZE)])[column]) * 1e-6

    # IMB can leave out the barrier between calls, as Crosstalk does. OSU cannot.
    if imb := os.environ.get("CROSSTALK_IMB_MPI1", ""):
        return lambda launcher, calls: seconds(
            [*launcher, imb, "Allreduce", "-npmin", "64", "-msglog", "21:22", "-iter", str(calls),
             "-iter_policy", "off", "-time", "60", "-sync", "off"], 4)
    if osu := os.environ.get("CROSSTALK_OSU_ALLREDUCE", ""):
        return lambda launcher, calls: seconds(
            [*launcher, osu, "-m", f"{SIZE}:{SIZE}", "-i", str(calls), "-x", str(calls // 4)], 1)
    return None


def library_allreduce() -> Iterator[Figure]:
    peer = allreduce_peer()
    if peer is None:
        print("library-allreduce is left out: set CROSSTALK_OSU_ALLREDUCE or CROSSTALK_IMB_MPI1 to "
              "that program", file=sys.stderr)
        return
    for place, launcher, calls, duration, rounds in (("on one host", mpirun(2), 500, "400ms", 21),
                                                     ("in the lab", LAB, 8, "4s", 3)):
        with small_pages():
            theirs, own = interleaved(
                rounds, partial(peer, launcher, calls),
                partial(mean_seconds, launcher, f"mpi:allreduce,size={SIZE}", duration))
        yield median_figure(f"mpi:allreduce of 4 MiB {place}, time over the peer's",
                            ratios(own, theirs), 0.97, 1.03)


CASES = (pingpong, stream, library_allreduce)
