"""A name is text wherever it is written: never markup, a formula, a path or shell."""
import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.launch import CROSSTALK
from harness import call, measure, mpirun, refusal_of

pytestmark = pytest.mark.quick

NAME = """=x"><b>$(touch${IFS}owned);../../owned'&"""


@pytest.fixture
def fabric():
    hosts = [f"{NAME}{number}" for number in range(2)]
    Path("f.toml").write_text(
        f'rate = "1Gbps"\n[[switch]]\nname = {json.dumps(NAME)}\n' + "".join(
            f"[[host]]\nname = {json.dumps(host)}\n"
            f"[[link]]\nfrom = {json.dumps(host)}\nto = {json.dumps(NAME)}\n" for host in hosts))
    Path("s.toml").write_text(
        f'trials = 1\n[[job]]\nname = {json.dumps(NAME)}\npattern = "incast"\nsize = 65536\n')
    return "f.toml"


def test_in_a_drawing_and_in_our_own_format(fabric):
    call([CROSSTALK, "fabric", fabric, "--svg", "f.svg", "--toml", "again.toml"])
    drawing = ElementTree.parse("f.svg")
    assert not [node for node in drawing.iter() if node.tag.endswith("}b")]
    assert NAME in "".join(drawing.getroot().itertext())
    call([CROSSTALK, "fabric", fabric, "--diff", "again.toml"])


@pytest.mark.parametrize("simulator", ["simgrid", "ns3", "astra-sim", "astra-sim-ns3", "goal"])
def test_in_an_export(fabric, simulator):
    call([CROSSTALK, "export", "s.toml", "--fabric", fabric, "--to", simulator, "-o", "sim"])
    written = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] == "sim"]
    assert len(written) > 3 and not any("owned" in str(path) for path in Path().rglob("*"))
    assert [path.name for path in written if b"owned" in path.read_bytes()] == ["manifest.json"]


def test_in_a_launchers_file(fabric):
    assert "not a host name" in refusal_of("plan", "s.toml", "--fabric", fabric, "--hostfile", "h")


def test_in_csv(fabric):
    measure(mpirun(2), "s.toml")
    [row] = csv.DictReader(io.StringIO(call([CROSSTALK, "report", "run.h5", "--csv"]).stdout))
    assert row["job"] == "'" + NAME
