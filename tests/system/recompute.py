"""The report's figures from a record, with h5py and NumPy alone, following docs/method.md."""
import numpy as np

from benchmarks.numpy_summary import quantile
from harness import table

STUDENT_T_975 = {3: 4.302652730, 4: 3.182446305, 5: 2.776445105}


def job_iterations(rows, phase, job):
    """Each counted iteration's length, and the time until its last rank has computed."""
    chosen = (rows["phase"] == phase) & (rows["job"] == job) & (rows["counted"] == 1)
    ranks = len(np.unique(rows["rank"][chosen]))
    start, end, ready = (times[chosen].reshape(ranks, -1).max(axis=0) for times in (
        rows["start_ns"], rows["end_ns"], rows["start_ns"] + rows["compute_ns"]))
    return (end - start) * 1e-9, (ready - start) * 1e-9


def figures(path, job, kind):
    rows, phases, jobs = (table(name, path) for name in ("iterations", "phases", "jobs"))
    own = np.flatnonzero((phases["arm"] == jobs["arm"][job]) & (phases["kind"] == kind)
                         & ((phases["job_valid"] == 0) | (phases["job"] == job)))
    trials, computes = zip(*(job_iterations(rows, phase, job) for phase in own))
    means = np.array([each.mean() for each in trials])
    algbw = jobs["size"][job] / np.mean(means - [each.mean() for each in computes]) / 1e9
    return {"iterations": sum(map(len, trials)), "mean_s": means.mean(),
            "p50_s": quantile(trials, 0.5), "p99_s": quantile(trials, 0.99),
            "algbw_GBps": algbw, "busbw_GBps": algbw * jobs["bus_factor"][job],
            "trial_means_s": means}


def ratio(top, bottom):
    """The value and the ends of its interval."""
    top, bottom = top["trial_means_s"], bottom["trial_means_s"]
    value = top.mean() / bottom.mean()
    error = np.std(top - value * bottom, ddof=1) / np.sqrt(len(top)) / top.mean()
    return value * np.exp(STUDENT_T_975[len(top)] * error * np.array([0, -1, 1]))
