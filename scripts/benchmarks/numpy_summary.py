"""A record's means, quantiles and ranks' transfer times with h5py and NumPy, for `report` to race.

It reads only the columns that it needs, each whole and once, and checks nothing.
"""
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def quantile(trials: list[Any], share: float) -> float:
    times = np.concatenate(trials)
    weights = np.concatenate([np.full(len(each), 1 / len(each) / len(trials)) for each in trials])
    order = np.argsort(times)
    return float(times[order][np.searchsorted(np.cumsum(weights[order]), share - 1e-10)])


def summarize(path: str) -> dict[str, dict[str, float]]:
    with h5py.File(path) as record:
        phase, job, rank, counted, start, end, compute = (
            record["iterations"][name][:] for name in
            ("phase", "job", "rank", "counted", "start_ns", "end_ns", "compute_ns"))
        kinds, names = record["phases/kind"].asstr()[:], record["jobs/name"].asstr()[:]
    edges = np.flatnonzero((phase[1:] != phase[:-1]) | (job[1:] != job[:-1])) + 1
    trials, slowest_ranks = defaultdict(list), defaultdict(list)
    for first, last in zip([0, *edges], [*edges, len(phase)]):
        per_rank = np.count_nonzero(rank[first:last] == rank[first])
        kept = np.flatnonzero(counted[first:first + per_rank])
        starts, ends, computes = (column[first:last].reshape(-1, per_rank)[:, kept[0]:kept[-1] + 1]
                                  for column in (start, end, compute))
        key = f"{names[job[first]]} {kinds[phase[first]]}"
        trials[key].append((ends.max(axis=0) - starts.max(axis=0)) * 1e-9)
        slowest_ranks[key].append((ends - starts - computes).mean(axis=1).max() * 1e-9)
    return {key: {"mean_s": float(np.mean([each.mean() for each in times])),
                  "p50_s": quantile(times, 0.5), "p99_s": quantile(times, 0.99),
                  "slowest_rank_s": max(slowest_ranks[key])} for key, times in trials.items()}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(summarize(sys.argv[1])))
