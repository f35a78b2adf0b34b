"""The verbs transport beside perftest, in one Soft-RoCE guest."""
import json
import shlex
import tempfile
from pathlib import Path
from typing import Iterator

from benchmarks.figure import MIB, Figure, median_figure
from benchmarks.launch import CROSSTALK, ROOT, output_of

ROUNDS = 9
SIZE = 4 * MIB


def one_round(number: int) -> str:
    perftest = f"ib_write_bw -x 1 -F  -s {SIZE} -n 40"
    run = shlex.join(["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2", CROSSTALK,
                      "run", "--json", "-o", f"{number}.h5", "--nic", "rxe0,rxe1",
                      "--job", f"pipeline,size={SIZE},transport=verbs",
                      "--set", "trials=1", "--set", "min_iterations=40"])
    return (f"{perftest} -d rxe1 >/dev/null &\n"
            "until ss -ltn | grep -q :18515; do kill -0 $!; sleep .1; done\n"
            f"{perftest} -d rxe0 127.0.0.1 >{number}.txt; wait\n{run} >{number}.json\n")


def share_in(folder: Path, number: int) -> float:
    rows = (line.split() for line in (folder / f"{number}.txt").read_text().splitlines())
    peer_megabytes = float(next(row for row in rows if row[:1] == [str(SIZE)])[3])
    job = json.loads((folder / f"{number}.json").read_text())["arms"][0]["jobs"][0]
    return float(SIZE / job["alone"]["mean_s"] / (peer_megabytes * MIB))  # its "MB" is 2^20


def verbs_stream() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        script = "".join(map(one_round, range(ROUNDS)))
        output_of(["env", "-C", folder, str(ROOT / "scripts/rxe-guest"), "bash", "-ec", script])
        shares = [share_in(Path(folder), number) for number in range(ROUNDS)]
    yield median_figure("4 MiB verbs stream over ib_write_bw, median round", shares, 0.95)


CASES = (verbs_stream,)
