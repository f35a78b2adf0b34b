"""Writes the logs that NCCL Inspector would, of a job with tensor, pipeline and data parallelism.

The fields are those of inspector_json.cc in NCCL 2.30. A rank's time includes its wait for others.
"""
import json
import random
from collections import defaultdict
from pathlib import Path

GPUS = 8


class WrittenJob:
    """Rank r is on host r // 8. Hosts that follow each other hold one pipeline's stages."""

    def __init__(self, hosts=128, stages=8, steps=8):
        self.hosts, self.stages, self.steps = hosts, stages, steps
        self.slow_nics = {}  # by rank: how many times as slow
        self.slow_nvlinks = {}  # by host
        self.late_hosts = set()
        self.slow_from_step = 0
        self.logs_sends = True
        self.last_step = defaultdict(lambda: steps)  # by rank
        self.random = random.Random(1)
        self.lines = defaultdict(list)

    def log(self, rank, header, step, kind, fields):
        if step < self.last_step[rank]:
            self.lines[rank].append(json.dumps({
                "header": header,
                "metadata": {"inspector_output_format_version": "v4.0", "pid": 1000 + rank,
                             "dump_timestamp_us": 1_800_000_000_000_000 + step * 10 ** 6 + rank,
                             "hostname": f"gpu{rank // GPUS:03}"},
                f"{kind}_perf": {kind + key: value for key, value in
                                 {**fields, "_timing_source": "kernel_gpu"}.items()}}))

    def times_of(self, ranks, step, usual_us):
        hosts = {rank // GPUS for rank in ranks}
        slowness = (max(self.slow_nics.get(rank, 1) for rank in ranks) if len(hosts) > 1
                    else self.slow_nvlinks.get(min(hosts), 1))
        transfer = usual_us * self.random.uniform(0.95, 1.08) * (
            slowness if step >= self.slow_from_step else 1)
        arrivals = [self.random.uniform(0, 0.6 * usual_us) + 2 * usual_us * (
            rank // GPUS in self.late_hosts) for rank in ranks]
        return [round(max(arrivals) - arrival + transfer) for arrival in arrivals]

    def collective(self, name, ranks, step, collective, size, usual_us):
        for place, time in enumerate(self.times_of(ranks, step, usual_us)):
            header = {"id": name, "rank": place, "n_ranks": len(ranks),
                      "nnodes": len({rank // GPUS for rank in ranks})}
            self.log(ranks[place], header, step, "coll", {
                "": collective, "_sn": step, "_msg_size_bytes": size, "_exec_time_us": time})

    def pipeline(self, name, ranks, step):
        for stage in range(len(ranks) - 1):
            times = self.times_of(ranks[stage:stage + 2], step, 2000)
            for call, own, peer in ("Send", stage, stage + 1), ("Recv", stage + 1, stage):
                header = {"id": name, "rank": own, "n_ranks": len(ranks), "nnodes": len(ranks)}
                self.log(ranks[own], header, step, "p2p", {
                    "": call, "_sn": step, "_peer": peer, "_msg_size_bytes": 1 << 26,
                    "_exec_time_us": times[own - stage]})

    def write(self, folder="logs"):
        ranks, width = list(range(self.hosts * GPUS)), self.stages * GPUS
        for step in range(self.steps):
            for host in range(self.hosts):
                self.collective(f"0xa{host:x}", ranks[host * GPUS:][:GPUS], step, "AllReduce",
                                1 << 26, 400)
            for first in ranks if self.logs_sends else []:
                if first % width < GPUS:
                    self.pipeline(f"0xb{first:x}", ranks[first::GPUS][:self.stages], step)
            for first in range(width):
                self.collective(f"0xc{first:x}", ranks[first::width], step, "ReduceScatter",
                                1 << 24, 6000)
        Path(folder).mkdir()
        for rank, lines in self.lines.items():
            Path(folder, f"gpu{rank // GPUS:03}-pid{1000 + rank}.log").write_text(
                "".join(line + "\n" for line in lines))
        return folder
