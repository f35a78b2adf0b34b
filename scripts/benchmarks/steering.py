"""Unmodified perftest under `steer`, on hosts of Soft-RoCE."""
import shlex
import statistics
import tempfile
from pathlib import Path
from typing import Iterator

from benchmarks.figure import Figure
from benchmarks.launch import BUILD, CROSSTALK, ROOT, lab, output_of

# Two leaves and two spines, at a rate that one emulated CPU can hold.
FABRIC = "fat-tree:hosts=4,nics=2,leaves=2,spines=2,rate=5Mbps"
ON_SOFT_ROCE = [*lab(FABRIC), str(ROOT / "scripts/guest/on-soft-roce")]
SLOW_POLLING = ["env", f"LD_PRELOAD={BUILD}/tests/libslow_polling.so"]
RING = "ring-allreduce,name=ring,size=256KiB,ranks=0,4,2,6"
POLICIES = ("collide", "disjoint")


def write_tables(record: Path) -> None:
    """From a run of RING in both policies."""
    for policy in POLICIES:
        output_of([CROSSTALK, "report", str(record), "--steering-arm", f"paths={policy}",
                   "--steering-out", str(record.with_name(f"{policy}.csv"))])


def perftest_round(name: str, table: str, messages: int, pairs: int = 2) -> str:
    """For each host's first rank: h0 sends to h2, and h1 to h3. h0 saves the switches' counters.

    A short queue and a long timeout avoid resends, at which Soft-RoCE's writes fail.
    """
    steer = f"{shlex.quote(CROSSTALK)} steer {table} --" if table else ""
    return f"""
        host=${{HOSTNAME#h}}
        await() {{ for file; do until [ -e "$file" ]; do sleep 0.2; done; done; }}
        stream() {{
            {steer} ib_write_bw -d rxe0 -x 1 -F -s 16K -t 2 -u 22 -n {messages} "$@" \\
                >{name}.$host.txt 2>{name}.$host.err
        }}
        if ((host % 2 < {pairs} && host >= 2)); then
            stream &
            until ss -ltn | grep -q :18515; do kill -0 $!; sleep 0.2; done
            touch {name}.$host.listens
            wait $!
        elif ((host % 2 < {pairs})); then
            await {name}.{{2..{pairs + 1}}}.listens
            stream h$((host + 2))
        fi
        touch {name}.$host.ended
        await {name}.{{0..3}}.ended
        ((host > 0)) || {{ sleep 0.5; cat /run/crosstalk/switches.csv >{name}.switches; }}
        await {name}.switches
    """


def on_each_host(script: str) -> list[str]:
    return [*ON_SOFT_ROCE, "bash", "-ec",
            "((OMPI_COMM_WORLD_LOCAL_RANK == 0)) || exit 0\n" + script]


def rate_in(log: Path) -> float:
    """In millions of messages a second: perftest prints six decimals of that, and two of MB/s."""
    return float(next(row for row in map(str.split, log.read_text().splitlines())
                      if row[:1] == ["16384"])[4])


def steered_perftest() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def in_guest(command: list[str]) -> None:
            output_of(["env", "-C", name, str(ROOT / "scripts/rxe-guest"), *command],
                      RXE_DEVICES="0", RXE_STEADY="1", HWLOC_PLUGINS_PATH="/none")

        in_guest([*ON_SOFT_ROCE, *SLOW_POLLING, CROSSTALK, "run", "--job", RING, "-o", "run.h5",
                  "--compare", "paths=" + ",".join(POLICIES), "--set", "trials=1", "--set",
                  "min_iterations=2", "--set", "timeout=60s"])
        write_tables(folder / "run.h5")
        in_guest(on_each_host("".join(
            [perftest_round(policy, f"{policy}.csv", 400) for policy in POLICIES] +
            [perftest_round(side, table, 400, pairs=1)
             for side, table in (("plain", ""), ("steered", "disjoint.csv"))])))
        collide, disjoint = (statistics.mean(rate_in(folder / f"{policy}.{host}.txt")
                                             for host in (0, 1)) for policy in POLICIES)
        yield Figure("two ib_write_bw pairs, a disjoint table over a colliding one",
                     disjoint / collide, 1.7)
        yield Figure("a lone ib_write_bw, change in its rate under steer",
                     rate_in(folder / "steered.0.txt") / rate_in(folder / "plain.0.txt") - 1,
                     -0.01, 0.01)


CASES = (steered_perftest,)
