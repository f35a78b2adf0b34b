"""Finds the processes of a run."""
from pathlib import Path


def read_process_file(pid: int, name: str) -> str:
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def descendants(pid: int) -> list[int]:
    children = [int(child) for child in read_process_file(pid, f"task/{pid}/children").split()]
    return children + [below for child in children for below in descendants(child)]


def rank_pids(launcher_pid: int) -> dict[int, int]:
    """The launcher's ranks, by rank."""
    pids = {}
    for pid in descendants(launcher_pid):
        for variable in read_process_file(pid, "environ").split("\0"):
            if variable.startswith("OMPI_COMM_WORLD_RANK="):
                pids[int(variable.split("=")[1])] = pid
    return pids


def is_alive(pid: int) -> bool:
    return bool(read_process_file(pid, "cmdline"))
