"""Reads each simulator's input with no help from the program, as bytes by pair of nodes."""
import json
import re
from collections import Counter
from pathlib import Path


def simgrid(folder):
    """A relay, on the host rN.LANE, receives for rank N."""
    ranks = [int(host[1:].split(".")[0]) for host in (folder / "hosts.txt").read_text().split()]
    sent, received = Counter(), Counter()
    for name in (folder / "traces.txt").read_text().split():
        for rank, action, *rest in map(str.split, (folder / name).read_text().splitlines()):
            if action == "isend":
                sent[int(rank), ranks[int(rest[0])]] += int(rest[2])
            if action == "irecv":
                received[int(rest[0]), ranks[int(rank)]] += int(rest[2])
    assert +sent == +received
    return +sent


def htsim(folder):
    sent = Counter()
    text = (folder / "matrix.cm").read_text()
    flows = re.findall(r"^(\d+)->(\d+) .* size (\d+)", text, re.MULTILINE)
    assert f"Connections {len(flows)}\n" in text
    for trigger, count in re.findall(r"^trigger id (\d+) barrier count (\d+)", text, re.MULTILINE):
        assert text.count(f"send_done_trigger {trigger}\n") == int(count)
    for source, destination, size in flows:
        sent[int(source), int(destination)] += int(size)
    return sent


def ns3_flows(folder):
    """Source, destination, queue, port and bytes."""
    count, *rows = map(str.split, (folder / "flow.txt").read_text().splitlines())
    assert int(count[0]) == len(rows)
    return [tuple(map(int, row[:5])) for row in rows]


def ns3(folder):
    sent = Counter()
    for source, destination, _, _, size in ns3_flows(folder):
        sent[source, destination] += size
    return sent


def goal(folder):
    sent = Counter()
    for rank, block in re.findall(r"rank (\d+) \{(.*?)\}", (folder / "schedule.goal").read_text(),
                                  re.DOTALL):
        for size, peer in re.findall(r"send (\d+)b to (\d+)", block):
            sent[int(rank), int(peer)] += int(size) if size != "1" else 0
    return +sent


def take_varint(data):
    value = 0
    for place, byte in enumerate(data):
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, data[place + 1:]


def fields_of(data):
    """A protobuf message of varints and byte strings."""
    fields = {}
    while data:
        key, data = take_varint(data)
        value, data = take_varint(data)
        if key & 7 == 2:
            value, data = data[:value], data[value:]
        fields.setdefault(key >> 3, []).append(value)
    return fields


def chakra_nodes(path):
    """Each node's type, and its attributes that are numbers."""
    data, messages = path.read_bytes(), []
    while data:
        size, data = take_varint(data)
        messages.append(fields_of(data[:size]))
        data = data[size:]
    return [(node[3][0], {each[1][0].decode(): (each.get(7) or each.get(9) or [None])[0]
                          for each in map(fields_of, node.get(10, []))}) for node in messages[1:]]


def astra_sim(folder):
    sent = Counter()
    for path in folder.glob("trace.*.et"):
        for kind, values in chakra_nodes(path):
            if kind == 5 and values["comm_size"] > 1:
                sent[int(path.name.split(".")[1]), values["comm_dst"]] += values["comm_size"]
    return sent


READERS = {"simgrid": simgrid, "htsim": htsim, "htsim-uec": htsim, "ns3": ns3, "goal": goal,
           "astra-sim": astra_sim, "astra-sim-ns3": astra_sim}


def manifest(folder="sim"):
    return json.loads(Path(folder, "manifest.json").read_text())
