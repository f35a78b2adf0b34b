"""Machine profiles: what real hosts show in sysfs, to libibverbs and to hwloc.

A profile's compute ports are the lab's emulated NICs under other names. Its other ports are only
files, and cannot be opened.
"""
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.launch import lab

CX7, CX6, CX5_VF, VF, BLUEFIELD = (("0x15b3", device) for device in
                                   ("0x1021", "0x101d", "0x1018", "0x101e", "0xa2dc"))
THOR = ("0x14e4", "0x1760")
RATE = 10  # Mb/s, which stands for 400 Gb/s
ZERO_GID = ":".join(["0000"] * 8)


@dataclass
class Port:
    name: str
    bus: int  # sockets have the buses from 0x10 and from 0x90
    nic: int = None  # the lab's NIC behind it
    function: int = 0
    model: tuple = CX7
    driver: str = "mlx5_core"
    is_virtual: bool = False
    is_listed: bool = True  # by libibverbs
    files: dict = field(default_factory=dict)  # in its port's folder, in place of the lab's

    @property
    def pci(self):
        return f"0000:{self.bus:02x}:00.{self.function}"


@dataclass
class Machine:
    ports: list
    gpus: list = field(default_factory=list)  # buses; a PCIe switch has those of one first digit

    @property
    def compute_ports(self):
        return [port.name for port in self.ports if port.nic is not None]


@dataclass
class Cluster:
    hosts: list
    options: tuple = ("--rdma",)
    wiring: str = "rail-optimized:spines=1,"

    def launcher(self, faults=()):
        """Writes the hosts' files under the current folder."""
        for index, host in enumerate(self.hosts):
            write_machine(Path(f"machines/h{index}").resolve(), host, index)
        nics = len(self.hosts[0].compute_ports)
        fabric = f"{self.wiring}hosts={len(self.hosts)},nics={nics},rate={RATE}Mbps"
        return lab(fabric, *self.options, faults=faults) + ["sh", "-c", f"""
            unset CROSSTALK_NIC CROSSTALK_FABRIC
            tree="{Path("machines").resolve()}/$(hostname)"
            CROSSTALK_SYSFS=$tree SYSFS_PATH=$tree HWLOC_XMLFILE=$tree/hwloc.xml exec "$0" "$@" """]

    def change(self, hosts, name, **files):
        """Rewrites files of the port `name` on some hosts."""
        for host in hosts:
            self.hosts[host] = replace(self.hosts[host], ports=[
                replace(port, files={**port.files, **files}) if port.name == name else port
                for port in self.hosts[host].ports])
        return self


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def write_port(folder, port, host):
    entries = ["state", "phys_state", "link_layer", "rate", "lid", "sm_lid", "lid_mask_count",
               "gids", "gid_attrs", "pkeys", "counters", "hw_counters"]
    for name, content in port.files.items():
        if isinstance(content, Path):
            link(folder / name, content)
        elif content is not None:
            write(folder / name, content(host) if callable(content) else content)
    for entry in set(entries) - {name.split("/")[0] for name in port.files}:
        if port.nic is not None:
            link(folder / entry, of_lab(port.nic) / "ports/1" / entry)


def of_lab(nic):
    """Each host's ranks see their own NICs there."""
    return Path(f"/sys/class/infiniband/mlx5_{nic}")


def write_machine(root, machine, host):
    link(root / "class/net", "/sys/class/net")
    for index, port in enumerate(machine.ports):
        function, device = root / "devices" / port.pci, root / "class/infiniband" / port.name
        for name, text in {"vendor": port.model[0], "device": port.model[1],
                           "numa_node": 0}.items():
            write(function / name, text)
        link(function / "driver", f"../../drivers/{port.driver}")
        if port.is_virtual:
            link(function / "physfn", f"../0000:{port.bus:02x}:00.0")
        if port.nic is not None:
            link(function / "net", of_lab(port.nic) / "device/net")
        link(device / "device", function)
        write(device / "node_type", "1: CA")
        write(device / "fw_ver", "28.43.1014")
        write_port(device / "ports/1", port, host)
        if port.is_listed:
            node = 100 + index if port.nic is None else port.nic
            write(root / f"class/infiniband_verbs/uverbs{node}/ibdev", port.name)
    write(root / "hwloc.xml", topology_of(machine))


def topology_of(machine):
    def sets(mask):
        return " ".join(f'{name}="{mask:#x}"' for name in
                        ("cpuset", "complete_cpuset", "nodeset", "complete_nodeset"))

    def bridge(kind, first, last, inside):
        own = f'pci_busid="0000:{first & 0x80:02x}:{first >> 4 & 7:02x}.0"' if kind else ""
        return (f'<object type="Bridge" bridge_type="{kind}-1" {own} '
                f'bridge_pci="0000:[{first:02x}-{last:02x}]">{inside}</object>')

    devices = [(port.bus, port.pci, "0207 [15b3:1021]") for port in machine.ports]
    devices += [(bus, f"0000:{bus:02x}:00.0", "0302 [10de:2330]") for bus in machine.gpus]
    xml = ""
    for socket in (0, 1):
        switches = ""
        for first in range(0x80 * socket + 0x10, 0x80 * socket + 0x80, 0x10):
            switches += bridge(1, first, first + 15, "".join(
                f'<object type="PCIDev" pci_busid="{pci}" pci_type="{kind} [0000:0000] 00"/>'
                for bus, pci, kind in sorted(devices) if bus & 0xf0 == first))
        own = f'os_index="{socket}" {sets(1 << socket)}'
        xml += (f'<object type="Package" {own}><object type="NUMANode" {own}/>'
                f'<object type="PU" {own}/>'
                f'{bridge(0, 0x80 * socket, 0x80 * socket + 0x7f, switches)}</object>')
    return ('<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">'
            f'<object type="Machine" {sets(3)}>{xml}</object></topology>')


def active(layer, share):
    return {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": layer,
            "rate": f"{RATE * share / 1000} Gb/sec"}


def storage_port(name, bus):
    """InfiniBand at the compute rate, under a subnet manager of its own."""
    return Port(name, bus, files={
        **active("InfiniBand", 1), "sm_lid": "0x300", "pkeys/0": "0xffff",
        "lid": lambda host: hex(0x400 + 0x100 * host + bus),
        "gids/0": lambda host: f"fe80:0000:0000:0000:a088:c203:{host:04x}:{bus:04x}"})


def gid_entries(first, address, interface):
    """What the kernel lists for an IPv4 address."""
    files = {}
    for index, kind in enumerate(["IB/RoCE v1", "RoCE v2"], first):
        files |= {f"gids/{index}": address, f"gid_attrs/types/{index}": kind,
                  f"gid_attrs/ndevs/{index}": interface}
    return files


def node_address(bus):
    return lambda host: f"0000:0000:0000:0000:0000:ffff:c000:{bus:02x}{host + 1:02x}"


def frontend_port(name, bus, share=0.25, **more):
    return Port(name, bus, files={**active("Ethernet", share),
                                  **gid_entries(2, node_address(bus), f"ens{bus}")}, **more)


GPU_SWITCHES = [0x10, 0x30, 0x40, 0x50, 0x90, 0xb0, 0xc0, 0xd0]
GPUS = [switch + 8 for switch in GPU_SWITCHES]
INFINIBAND = ("--infiniband",)


def dgx():
    """DGX H100. Each socket's second card has a storage port and an Ethernet port."""
    ports = [Port(f"mlx5_{number}", switch + 1, nic) for nic, (number, switch)
             in enumerate(zip([0, 3, 4, 5, 6, 9, 10, 11], GPU_SWITCHES))]
    ports += [storage_port("mlx5_1", 0x21), frontend_port("mlx5_2", 0x21, function=1),
              storage_port("mlx5_7", 0xa1), frontend_port("mlx5_8", 0xa1, function=1)]
    return Cluster([Machine(ports, GPUS)] * 2, INFINIBAND)


def hgx():
    """Each rail is a network and a subnet of its own. A BlueField has two ports as fast."""
    ports = [Port(f"mlx5_{nic + 2}", switch + 1, nic) for nic, switch in enumerate(GPU_SWITCHES)]
    ports += [frontend_port(f"mlx5_{function}", 0x21, 1, function=function, model=BLUEFIELD)
              for function in (0, 1)]
    return Cluster([Machine(ports, GPUS)] * 2, wiring="rail-only:")


def cloud_vm():
    """InfiniBand VFs in a tenant's partition. The Ethernet VF's number differs between VMs."""
    def vm(place):
        names = [f"mlx5_{number}" for number in range(3)]
        ethernet = frontend_port(names.pop(place), 0x11, model=CX5_VF)
        return Machine([ethernet] + [Port(name, 0x21 + nic, nic, model=VF)
                                     for nic, name in enumerate(names)])
    return Cluster([vm(2), vm(2), vm(0)], (*INFINIBAND, "--pkeys=0x7fff,0x8012"))


def sriov_pod():
    """Sysfs also shows the node's PFs and another pod's VFs, but not their GIDs."""
    def foreign(name, nic, **more):
        return Port(name, 0x11 + nic, is_listed=False, **more,
                    files={**active("Ethernet", 1), "gids/0": ZERO_GID})
    ports = [foreign(f"mlx5_{nic}", nic) for nic in range(2)]
    virtual = {"model": VF, "is_virtual": True}
    for nic in range(2):
        ports += [foreign(f"mlx5_{2 + 2 * nic}", nic, function=2, **virtual),
                  Port(f"mlx5_{3 + 2 * nic}", 0x11 + nic, nic, function=3, **virtual)]
    return Cluster([Machine(ports)] * 3)


def macvlan_pod():
    """The GID table lists the node's address before the pod's."""
    def shared_port(nic):
        files = gid_entries(2, node_address(nic), f"ens{nic}f0np0")
        for folder in ("gids", "gid_attrs/types", "gid_attrs/ndevs"):
            files |= {f"{folder}/{4 + index}": of_lab(nic) / f"ports/1/{folder}/{index}"
                      for index in range(4)}
        return Port(f"mlx5_{nic}", 0x11 + nic, nic, files=files)
    return Cluster([Machine([shared_port(nic) for nic in range(2)])] * 3)


def sixteen_ports():
    """As on OCI: a card of two ports beside each GPU, and a frontend NIC among their numbers."""
    ports = [Port(f"mlx5_{nic + (nic > 1)}", GPU_SWITCHES[nic // 2] + 1, nic, nic % 2)
             for nic in range(16)]
    return Cluster([Machine(ports + [frontend_port("mlx5_2", 0x21, 0.5, model=CX6)], GPUS)] * 2)


def broadcom():
    """Thor 2, whose driver takes no UDP source port from a flow label."""
    counters = {"rx_pkts": "counters/port_rcv_packets", "tx_pkts": "counters/port_xmit_packets",
                "to_retransmits": "hw_counters/local_ack_timeout_err",
                "seq_err_naks_rcvd": "hw_counters/packet_seq_err"}
    return Cluster([Machine([
        Port(f"bnxt_re{nic}", 0x11 + nic, nic, model=THOR, driver="bnxt_en", files={
            "counters": None, **{f"hw_counters/{name}": of_lab(nic) / "ports/1" / source
                                 for name, source in counters.items()}})
        for nic in range(2)])] * 3, ("--rdma", "--fault=ignore-flow-label"))
