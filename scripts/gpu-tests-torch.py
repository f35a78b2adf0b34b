"""What `gpu-tests` asks of PyTorch."""
import argparse
import importlib
import os
import site
import sys
import time
from pathlib import Path


def nccl_folder() -> str:
    """Of the NCCL wheel that PyTorch brings, or empty."""
    for folder in [*sys.path, site.getusersitepackages()]:
        for library in Path(folder).glob("nvidia/*/lib/libnccl.so.2"):
            return str(library.parent)
    return ""


def has_torch() -> bool:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return False
    return bool(torch.distributed.is_available() and torch.distributed.is_nccl_available())


def time_allreduce(size: int, store: Path) -> None:
    """As one of Open MPI's ranks. The first prints the mean of calls that run back to back."""
    warmups, iterations = 3, 20
    torch = importlib.import_module("torch")
    rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
    torch.cuda.set_device(0)
    torch.distributed.init_process_group("nccl", init_method=store.resolve().as_uri(), rank=rank,
                                         world_size=int(os.environ["OMPI_COMM_WORLD_SIZE"]))
    values = torch.zeros(size // 4, dtype=torch.float32, device="cuda")

    def mean_seconds(calls: int) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            torch.distributed.all_reduce(values)
        torch.cuda.synchronize()
        return (time.perf_counter() - began) / calls

    mean_seconds(warmups)
    seconds = mean_seconds(iterations)
    if rank == 0:
        print(f"seconds: {seconds:.9f}", flush=True)
    torch.distributed.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--nccl-folder", action="store_true")
    choice.add_argument("--check", action="store_true")
    choice.add_argument("--time", nargs=2, metavar=("BYTES", "NEW_FILE"))
    asked = parser.parse_args()
    if asked.nccl_folder:
        print(nccl_folder())
    elif asked.check:
        sys.exit(0 if has_torch() else 1)
    else:
        time_allreduce(int(asked.time[0]), Path(asked.time[1]))


if __name__ == "__main__":
    main()
