"""The stub NIC of `scripts/benchmark verbs-cost`, which must have each verb that we call."""
from benchmarks.hot_paths import measure
from benchmarks.launch import SPEED
from harness import require


def test_the_verbs_transport_sends_each_size_over_it():
    require((SPEED / "verbs_cost").exists(), "this build has no libibverbs")
    iterations = measure("verbs_ring", "iterations", repetitions=1, program="verbs_cost")
    assert [count > 0 for [count] in iterations.values()] == [True] * 4
