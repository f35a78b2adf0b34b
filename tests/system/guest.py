"""One Soft-RoCE guest for many tests, since booting it takes as long as most of them."""
import os
import shlex
import subprocess
from pathlib import Path

from benchmarks.launch import ROOT
from harness import mpirun, require

DEVICES = ["rxe0", "rxe1", "rxe2", "rxe3"]


class Guest:
    def __init__(self, process):
        self.process = process

    def is_up(self):
        return self.ask("echo up") == "up"

    def ask(self, line):
        try:
            print(line, file=self.process.stdin, flush=True)
        except BrokenPipeError:
            return ""
        return self.process.stdout.readline().strip()

    def call(self, command, status=0):
        """Runs a shell script, or a list of words, in the test's folder."""
        Path("script").write_text(command if isinstance(command, str) else shlex.join(command))
        answer = self.ask(f"cd {shlex.quote(os.getcwd())}; "
                          "timeout 400 bash -e script </dev/null >out 2>err; echo $?")
        output, errors = Path("out").read_text(), Path("err").read_text()
        assert answer == str(status), errors
        return subprocess.CompletedProcess(command, status, output, errors)


def booted_guest(tmp_path_factory, **variables):
    """The body of a fixture."""
    # Each of hwloc's plugins takes seconds to load under emulation.
    shell = ["env", "HWLOC_PLUGINS_PATH=/none", "bash"]
    with subprocess.Popen([str(ROOT / "scripts/rxe-guest"), *shell], text=True,
                          cwd=tmp_path_factory.getbasetemp(), stdin=subprocess.PIPE,
                          env={**os.environ, "RXE_TIMEOUT": "3000", **variables},
                          stdout=subprocess.PIPE) as process:
        guest = Guest(process)
        require(guest.is_up(), "the Soft-RoCE guest cannot start; run scripts/rxe-guest true")
        yield guest
        guest.ask("exit")


def on_devices(words, ranks=len(DEVICES)):
    """A launch with one device for each rank."""
    return mpirun(ranks, "--bind-to", "none") + words + ["--nic", ",".join(DEVICES[:ranks])]


def at_switch(command):
    return f"ip netns exec switch {command}\n"
