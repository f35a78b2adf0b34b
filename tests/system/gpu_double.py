"""Starts the program on the GPU double, whose variables are in tests/gpu_double/settings.hpp."""
import os

import pytest

from benchmarks.launch import BUILD, CROSSTALK
from harness import call, require

ON_DOUBLE = BUILD / "tests/crosstalk_on_gpu_double"
DOUBLES_LIBRARIES = BUILD / "tests/gpu_double/lib"


@pytest.fixture(autouse=True)
def gpu_double():
    require(ON_DOUBLE.exists(), "the GPU double needs the CUDA toolkit and nccl.h to be built")


def on_double(command, status=0, **variables):
    """Runs a command line in which the double takes the program's place."""
    # The lab itself needs no GPU, and finds its verbs provider beside the real program.
    words = [str(ON_DOUBLE) if word == CROSSTALK and command[at + 1] != "lab" else word
             for at, word in enumerate(command)]
    clean = {name: value for name, value in os.environ.items()
             if not name.startswith(("NCCL_", "CUDA_VISIBLE"))}
    return call(words, status, env={**clean, **{name: str(value)
                                                for name, value in variables.items()}})
