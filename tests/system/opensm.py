"""A subnet that the real OpenSM has configured, on ibsim's simulated switches and adapters."""
import contextlib
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path

from harness import call, require, wait_for

TOOLS = ["ibsim", "ibsim-run", "opensm", "ibnetdiscover", "dump_fts", "smpquery", "ibtracert"]


def fat_tree(hosts, leaves, spines, uplink="4xSDR"):
    """As ibsim reads it. A host's link is 4x SDR, which carries 8 Gb/s."""
    down = hosts // leaves
    cables = [(f"h{host} mlx5_0", 1, f"leaf{host // down}", host % down + 1)
              for host in range(hosts)]
    cables += [(f"leaf{leaf}", down + spine + 1, f"spine{spine}", leaf + 1)
               for leaf in range(leaves) for spine in range(spines)]
    ports = {}
    for one, port, other, other_port in cables:
        # ibsim takes a link's speed from a comment in ibnetdiscover's form.
        speed = "" if "mlx5" in one else f' # "" lid 0 {uplink}'
        ports.setdefault(one, []).append(f'[{port}] "{other}"[{other_port}]{speed}\n')
        ports.setdefault(other, []).append(f'[{other_port}] "{one}"[{port}]{speed}\n')
    return "".join(f'{"Hca" if "mlx5" in node else "Switch"} {len(lines)} "{node}"\n'
                   f'{"".join(lines)}\n' for node, lines in ports.items())


class Subnet:
    """What the diagnostic tools say after one sweep. `partitions` is given the ports' GUIDs."""

    def __init__(self, folder, network, lmc=0, partitions=None, while_running=None):
        self.folder = Path(folder)
        self.environment = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin",
                            "IBSIM_SOCKNAME": uuid.uuid4().hex[:16],
                            "OSM_CACHE_DIR": str(folder), "OSM_TMP_DIR": str(folder)}
        require(all(shutil.which(tool, path=self.environment["PATH"]) for tool in TOOLS),
                "install ibsim-utils, opensm and infiniband-diags")
        (self.folder / "network").write_text(network)
        with self.simulator() as self.console:
            wait_for(lambda: self.environment["IBSIM_SOCKNAME"] + ":ctl"
                     in Path("/proc/net/unix").read_text())
            self.sweep(lmc, partitions)
            self.describe(lmc)
            if while_running:
                while_running(self)

    @contextlib.contextmanager
    def simulator(self):
        with open(self.folder / "ibsim.log", "w") as log, subprocess.Popen(
                ["ibsim", "-s", "network"], cwd=self.folder, env=self.environment, text=True,
                stdin=subprocess.PIPE, stdout=log, stderr=log) as process:
            try:
                yield process.stdin
            finally:
                process.terminate()

    def tell(self, command):
        """On ibsim's console, which it serves before any later query."""
        print(command, file=self.console, flush=True)
        self.tool("ibstat")

    def tool(self, *words):
        return call(["ibsim-run", *map(str, words)], cwd=self.folder, env=self.environment).stdout

    def ports(self):
        """Each host's port GUID and first LID."""
        found = re.findall(r'^Ca.*"(\w+) mlx5_0"\n\[1\]\((\w+)\).*# lid (\d+)',
                           self.tool("ibnetdiscover"), re.MULTILINE)
        return {host: (f"0x{guid}", int(lid)) for host, guid, lid in found}

    def sweep(self, lmc, partitions):
        guids = {host: guid for host, (guid, _) in self.ports().items()}
        (self.folder / "partitions.conf").write_text(
            partitions(guids) if partitions else "Default=0x7fff : ALL=full;\n")
        self.tool("opensm", "--once", "--config", "/dev/null", "--lmc", lmc, "--Pconfig",
                  "partitions.conf", "--log_file", self.folder / "opensm.log")

    def describe(self, lmc):
        files = [self.folder / tool for tool in ("ibnetdiscover", "dump_fts")]
        for file in files:
            file.write_text(self.tool(file.name))
        self.fabric = f"{files[0]},{files[1]},scale=0.25%"
        self.lids = {host: lid for host, (_, lid) in self.ports().items()}
        self.pkeys = {host: re.findall(r"0x\w{4}", self.tool("smpquery", "pkeys", lid))[:8]
                      for host, lid in self.lids.items()}
        self.spines = {(host, bits): re.findall(r"spine\d+",
                                                self.tool("ibtracert", self.lids["h0"], lid + bits))
                       for host, lid in self.lids.items() for bits in range(1 << lmc)}

    def lab_options(self):
        return ["--infiniband",
                *(f"--pkeys={host}={','.join(keys)}" for host, keys in self.pkeys.items())]
