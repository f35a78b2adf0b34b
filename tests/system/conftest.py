import subprocess

import pytest

from harness import CROSSTALK, lab, require


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def namespaces():
    probe = subprocess.run(lab("fat-tree:hosts=1,leaves=1,rate=1Mbps") + [CROSSTALK, "--version"],
                           capture_output=True, text=True, timeout=60)
    require(probe.returncode == 0, f"the lab cannot start: {probe.stderr}")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")
