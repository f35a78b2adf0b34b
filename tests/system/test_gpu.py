"""The tests for a real GPU, where there is one. `scripts/test -m gpu` runs these alone."""
import os

import pytest

from benchmarks.launch import CROSSTALK, ROOT
from harness import ask, call, codes_of

pytestmark = pytest.mark.gpu


def test_the_gpu_tests_pass():
    checkup = ask("doctor", status=None)
    [gpu] = [fact for fact in checkup["facts"] if fact["name"] == "GPU"]
    if gpu["value"] is None and "gpu-unusable" not in codes_of(checkup):
        pytest.skip(gpu["absent_because"])
    done = call([str(ROOT / "scripts/gpu-tests")], status=None, timeout=480,
                env={**os.environ, "CROSSTALK": CROSSTALK, "GPU_TESTS_LOGS": "logs"})
    assert "gpu-tests: 0 failed" in done.stdout, done.stdout
