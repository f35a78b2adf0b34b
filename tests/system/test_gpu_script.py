"""`scripts/gpu-tests`, on a double with one GPU."""
import re
import shutil
from pathlib import Path

from benchmarks.launch import ROOT
from gpu_double import DOUBLES_LIBRARIES, ON_DOUBLE, gpu_double, on_double  # noqa: F401

# PyTorch's calls, which take no time.
INSTANT_TORCH = """
import types
float32 = None
def nothing(*arguments, **options): return True
zeros = nothing
cuda = types.SimpleNamespace(set_device=nothing, synchronize=nothing)
distributed = types.SimpleNamespace(
    is_available=nothing, is_nccl_available=nothing, init_process_group=nothing,
    destroy_process_group=nothing, all_reduce=nothing)
"""


def results_of(status, program=ON_DOUBLE, **variables):
    done = on_double([str(ROOT / "scripts/gpu-tests")], status, CROSSTALK=program, FAKE_GPUS=1,
                     FAKE_GUARD=1, GPU_TESTS_SIZE=8 << 20, GPU_TESTS_LOGS="logs", **variables)
    return {name: (word, rest) for word, name, rest in
            re.findall(r"^(ok|skipped|FAILED) +(\w+) +\d+ s  (.*)", done.stdout, re.MULTILINE)}


def test_it_passes_on_a_moved_program_with_nccl_from_a_wheel():
    wheel = Path("packages/nvidia/nccl/lib").resolve()
    for folder in (wheel, Path("moved/gpu_double/lib"), Path("system")):
        folder.mkdir(parents=True)
    program = shutil.copy(ON_DOUBLE, Path("moved").resolve())
    shutil.copy(DOUBLES_LIBRARIES / "libcuda.so.1", "moved/gpu_double/lib")
    shutil.copy(DOUBLES_LIBRARIES / "libnccl.so.2", wheel)
    Path("system/libnccl.so.2").touch()  # hides any that this machine has
    Path("packages/torch.py").write_text("raise ImportError")
    results = results_of(0, program, PYTHON="/usr/bin/python3",
                         PYTHONPATH=Path("packages").resolve(),
                         LD_LIBRARY_PATH=Path("system").resolve())
    assert results.pop("against_pytorch")[0] == "skipped"
    assert results["nccl_loads"] == ("ok", f"NCCL is from {wheel}")
    assert [word for word, _ in results.values()] == ["ok"] * 8


def test_it_fails_on_a_gpu_that_cannot_be_used():
    [(name, (word, reason))] = results_of(1, FAKE_FAULT="ptx").items()
    assert (name, word) == ("kernel", "FAILED") and "cudaErrorUnsupportedPtxVersion" in reason


def test_it_fails_on_a_fault_of_ipc_and_on_a_time_unlike_pytorchs():
    Path("torch.py").write_text(INSTANT_TORCH)
    results = results_of(1, FAKE_FAULT="ipc", PYTHON="/usr/bin/python3", PYTHONPATH=Path.cwd())
    failed = {name for name, (word, _) in results.items() if word == "FAILED"}
    assert failed == {"ipc", "against_pytorch"}
    assert re.fullmatch(r"[\d.]+ ms, and PyTorch [\d.]+ ms", results["against_pytorch"][1])
