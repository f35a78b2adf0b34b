import subprocess

import pytest

from benchmarks.launch import CROSSTALK, lab
from harness import require


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def namespaces():
    probe = subprocess.run(lab("fat-tree:hosts=1,leaves=1,rate=1Mbps") + [CROSSTALK, "--version"],
                           capture_output=True, text=True, timeout=60)
    require(probe.returncode == 0, f"the lab cannot start: {probe.stderr}")
