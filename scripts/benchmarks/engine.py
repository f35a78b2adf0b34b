"""The engine against the wire bound of the lab's links."""
import statistics
from typing import Any, Iterator

from benchmarks.figure import MIB, Figure, range_of
from benchmarks.launch import run_in_lab

LINK_BYTES_PER_SECOND = 200e6 / 8


def fat_tree(spines: int = 4) -> str:
    return f"fat-tree:hosts=8,leaves=2,spines={spines},rate=200Mbps"


def in_lab(jobs: list[str], spines: int = 4, trials: int = 5) -> Any:
    """The jobs' entries in the JSON report."""
    words = [word for job in jobs for word in ("--job", job)]
    return run_in_lab(fat_tree(spines), "--set", f"trials={trials}", *words)[0]["jobs"]


def wire_shares(job: str, busiest_link_bytes: float, trials: int = 5) -> list[float]:
    """For each trial, the time that the payload needs on a host's link over the time taken."""
    means = in_lab([job], trials=trials)[0]["alone"]["trial_means_s"]
    return [busiest_link_bytes / LINK_BYTES_PER_SECOND / mean for mean in means]


def ring() -> Iterator[Figure]:
    for transport, least in (("tcp", 0.97), ("mpi", 0.88)):
        shares = wire_shares(f"ring-allreduce,size=4MiB,transport={transport}", 4 * MIB * 2 * 7 / 8)
        yield Figure(f"ring-allreduce over {transport}, share of the wire bound",
                     statistics.harmonic_mean(shares), least, 1, range_of(shares))


def all_to_all() -> Iterator[Figure]:
    shares = wire_shares("all-to-all,size=4MiB,transport=tcp", 4 * MIB * 7 / 8, trials=21)
    yield Figure("all-to-all, share of the wire bound, median trial", statistics.median(shares),
                 0.9, spread=range_of(shares))


def ring_with_reduction() -> Iterator[Figure]:
    shares = wire_shares("ring-allreduce,size=4MiB,transport=tcp,reduce=true", 4 * MIB * 2 * 7 / 8)
    yield Figure("ring-allreduce with reduce = true, share of the wire bound",
                 statistics.median(shares), 0.98, 1, range_of(shares))


def disjoint_all_to_all() -> Iterator[Figure]:
    shares = wire_shares("all-to-all,size=4MiB,transport=tcp,paths=disjoint", 4 * MIB * 7 / 8)
    yield Figure("all-to-all on disjoint paths, share of the wire bound",
                 statistics.harmonic_mean(shares), 0.97, 1, range_of(shares))


def incast() -> Iterator[Figure]:
    for size in (16384, 65536):
        shares = wire_shares(f"incast,size={size},ranks=0-3,transport=tcp", 3 * size)
        times = [1 / share for share in shares]
        yield Figure(f"3-to-1 incast of {size // 1024} KiB, time over the sink link's",
                     statistics.mean(times), 0.95, 1.05, range_of(times))


def slowdowns(case: str, rank_lists: list[str], spines: int, least: float,
              most: float) -> Iterator[Figure]:
    jobs = [f"ring-allreduce,size=1MiB,transport=tcp,ranks={ranks}" for ranks in rank_lists]
    for ranks, job in zip(rank_lists, in_lab(jobs, spines)):
        low, high = job["slowdown"]["ci95"]
        yield Figure(f"{case}, slowdown of ranks {ranks}", job["slowdown"]["value"], least, most,
                     f"95%: {low:.3f} to {high:.3f}")


def shared_uplink() -> Iterator[Figure]:
    return slowdowns("two rings on one spine", ["0,4", "1,5"], 1, 1.7, 2.4)


def separate_leaves() -> Iterator[Figure]:
    return slowdowns("jobs under different leaves", ["0-3", "4-7"], 4, 0.97, 1.03)


CASES = (ring, ring_with_reduction, all_to_all, disjoint_all_to_all, incast, shared_uplink,
         separate_leaves)
