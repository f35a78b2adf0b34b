"""Fabric files as operators keep them."""
import re
from pathlib import Path

import pytest

from benchmarks.launch import ROOT
from harness import ask, refusal_of
from opensm import Subnet, fat_tree

pytestmark = pytest.mark.quick

SEEDS = ROOT / "tests/fuzz/seeds/fabric"


def read(text, keys="", name="f"):
    Path(name).write_text(text)
    return ask("fabric", f"./{name}{keys}", "--toml", "f.toml", "--force")


def counts_of(fabric):
    return [fabric[key] for key in ("hosts", "switches", "links")]


def widths_of(fabric):
    return [tier["switches"] for tier in fabric["tiers"]]


def three_tiers(pods, filled, without=()):
    cables = [(f"host{pod}{leaf}{host}", f"leaf{pod}{leaf}") for pod in filled
              for leaf in range(2) for host in range(2)]
    for pod in range(pods):
        for one in range(2):
            for other in range(2):
                cables += [(f"leaf{pod}{one}", f"spine{pod}{other}"),
                           (f"spine{pod}{one}", f"core{one}{other}")]
    return "from,to,rate\n" + "".join(f"{one},{other},400G\n" for one, other in cables
                                      if (one, other) not in without)


@pytest.mark.parametrize("pods, filled", [(3, [0, 1]), (3, [1]), (4, [0, 3]), (2, [0, 1])])
def test_pods_with_no_hosts_yet_keep_their_tiers(pods, filled):
    fabric = read(three_tiers(pods, filled))
    assert widths_of(fabric) == [2 * pods, 2 * pods, 4]
    assert [tier["oversubscription"] for tier in fabric["tiers"][:2]] == [1, 1]


def test_so_they_do_where_a_cable_is_missing_and_four_tiers_stay_four():
    assert widths_of(read(three_tiers(3, [0, 1], [("spine00", "core00")]))) == [6, 6, 4]
    ask("fabric", "fat-tree:hosts=32,radix=4", "--toml", "g.toml")
    deep = read(re.sub(r"tier = \d+\n", "", Path("g.toml").read_text()))
    assert widths_of(deep) == widths_of(ask("fabric", "g.toml")) and len(deep["tiers"]) == 4


def test_a_border_leaf_is_no_core_and_a_leaf_may_be_listed_under_two_spines():
    uplinks = "".join(f"leaf{leaf},spine{spine}\n" for leaf in range(3) for spine in range(2))
    assert widths_of(read(f"from,to\nh0,leaf0\nh1,leaf1\n{uplinks}leaf2,router9\n")) == [4, 2]
    assert counts_of(read("host,leaf,spine\nh0,a,x\nh0,a,y\nh1,b,x\nh1,b,y\n")) == [2, 4, 6]


def chassis_dump(cards):
    """Leaf k's port 21 goes to a line card, whose own port is not the one on its front."""
    lines = []
    for leaf, card in enumerate(cards):
        lines += [f'Switch 40 "S-a{leaf}" # "leaf{leaf}" base port 0 lid 1 lmc 0',
                  f'[1] "H-b{leaf}"[1](b{leaf}) # "n{leaf} mlx5_0" lid 4 4xHDR',
                  f'[21] "S-c{card}"[{17 - leaf}] # "MF0;big:MCS8500/L0{card}/U1" lid 6 4xHDR']
    lines += ['Switch 40 "S-d1" # "MF0;big:MCS8500/S01/U1" base port 0 lid 9 lmc 0',
              *(f'[{card}] "S-c{card}"[30] # "MF0;big:MCS8500/L0{card}/U1" lid 6 4xHDR'
                for card in (1, 2))]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("cards, wrong", [([1, 2, 2], []), ([1, 2, 1], ["leaf2"])])
def test_a_chassis_is_one_switch_in_a_plan_and_many_chips_in_a_dump(cards, wrong):
    Path("plan.csv").write_text("from,from_port,to,to_port,to_type\n" + "".join(
        f"n{leaf},mlx5_0,leaf{leaf},1,switch\nleaf{leaf},21,big,L{card}/1/{leaf + 1},switch\n"
        for leaf, card in enumerate([1, 2, 2])))
    Path("dump").write_text(chassis_dump(cards))
    findings = ask("fabric", "plan.csv", "--diff", "./dump", status=len(wrong))["findings"]
    assert [each["code"] for each in findings] == ["miswired"] * len(wrong) + ["untested"]
    assert [each["summary"].split()[0] for each in findings[:-1]] == wrong


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\t", ""),
    lambda text: f"ops@ufm:~$ ibnetdiscover\n{text}ops@ufm:~$ ",
    lambda text: f"[root@n1 ~]# ibnetdiscover\n{text}[root@n1 ~]# exit\n",
    lambda text: text.replace(" mlx5_0", "  MT4119 ConnectX5")])
def test_a_dump_that_was_pasted_or_has_models_for_devices_keeps_its_parts(change):
    text = (SEEDS / "ibnetdiscover.txt").read_text()
    assert counts_of(read(text)) == counts_of(fabric := read(change(text))) and not fabric["notes"]
    assert '"h1"' in Path("f.toml").read_text()


def test_the_real_opensms_subnet_list_is_the_fabric_that_ibnetdiscover_finds(tmp_path):
    Subnet(tmp_path, fat_tree(6, 3, 2, uplink="4xQDR"), while_running=lambda subnet: subnet.tool(
        "opensm", "--once", "--config", "/dev/null", "-D", "0x43", "--dump_files_dir", tmp_path,
        "--log_file", tmp_path / "again.log"))
    listed, found = (ask("fabric", tmp_path / name) for name in ("opensm-subnet.lst",
                                                                 "ibnetdiscover"))
    assert counts_of(listed) == [6, 5, 12] and listed["tiers"] == found["tiers"]
    assert not ask("fabric", tmp_path / "ibnetdiscover", "--diff",
                   tmp_path / "opensm-subnet.lst")["findings"]


@pytest.mark.parametrize("seed, counts, widths, within", [
    ("sonic-links.csv", [2, 1, 2], [1], '"400Gbps"'), ("ufm-ethernet.csv", [2, 1, 2], [1], "rail5"),
    ("ufm-infiniband.csv", [2, 2, 3], [1, 1], '"mlx5_2"'),
    ("host-rows.csv", [3, 6, 8], [3, 2, 1], "c1.p2.s1"), ("topology.yaml", [4, 3, 6], [2, 1], "n3"),
    ("lldp-routing.json", [2, 2, 3], [1, 1], "b7"), ("lldpctl.txt", [1, 2, 2], [2], "10.0.0.2"),
    ("opensm-subnet.lst", [2, 1, 2], [1], '"200Gbps"')])
def test_other_tools_files(seed, counts, widths, within):
    fabric = read((SEEDS / seed).read_text(), name=seed)
    assert (counts_of(fabric), widths_of(fabric)) == (counts, widths)
    assert within in Path("f.toml").read_text()


def test_a_key_chooses_a_topology_or_states_the_format():
    assert counts_of(read((SEEDS / "topology.yaml").read_text(), ",topology=racks"))[:2] == [8, 2]
    table = "host,switch,leaf\nn1,a,b\n"
    assert read(table)["format"] == "csv" and counts_of(read(table, ",format=host-rows")) == [1] * 3


def test_slurm_includes_files_beside_the_one_that_names_them():
    Path("etc").mkdir()
    Path("etc/more.conf").write_text("SwitchName=b Nodes=n[2-3]\n")
    fabric = read("Include more.conf\nSwitchName=a Nodes=n[0-1]\n", name="etc/f")
    assert counts_of(fabric) == [4, 2, 4]


def test_a_spreadsheets_ports_and_remarks():
    read("from,from_port,to,to_port,remarks\nn1,1.0,leaf,7.0,moved on Monday\n")
    assert '"7"' in Path("f.toml").read_text()
    Path("m.csv").write_text("0.0,1.0,1000.0,the large one\n1.0,0.0,10\n")
    assert ask("plan", "--fabric", "fat-tree:hosts=2,leaves=1,rate=1Gbps", "--job",
               "matrix,matrix=m.csv")["arms"][0]["jobs"]


@pytest.mark.parametrize("above, header, below, noted", [
    ("dgx1,eth1,leaf,swp1", "from,from_port,to,to_port", "gpu1,eth1,leaf,swp2", True),
    ("Hall 3,version 2", "from,from_port,to,to_port", "gpu1,eth1,leaf,swp2", False),
    ("dgx1,a", "host,leaf", "n1,a", True)])
def test_rows_that_a_sort_put_above_the_header_are_counted(above, header, below, noted):
    notes = read(f"{above}\n{header}\n{below}\n")["notes"]
    assert any("1 row above the header at ./f:2" in note for note in notes) == noted


def test_leaves_of_one_name_stay_in_their_pods_beside_a_column_of_spines():
    assert widths_of(read("host,leaf,pod,spine\nn1,s1,p1,x\nn2,s1,p2,y\n")) == [2, 2]
    assert widths_of(read("host,leaf,spine,pod\nn1,s1,x,p1\nn2,s1,y,p2\n")) == [2, 2]


def test_a_strict_graph_is_said_to_hide_parallel_cables():
    cables = 'graph G {\n"h1":"eth1" -- "leaf":"swp1"\n"h1":"eth2" -- "leaf":"swp2"\n}\n'
    assert "strict" not in str(read(cables)) and read(cables)["links"] == 2
    assert "is a strict graph" in str(read("strict " + cables))


def test_every_graph_of_a_file_is_read():
    assert counts_of(read("".join(f'graph G {{\n"h{n}":"eth1" -- "leaf":"swp{n}"\n}}\n'
                                  for n in (1, 2)))) == [2, 1, 2]


def test_a_machine_that_sees_no_neighbour_is_named():
    Path("n1.txt").write_text((SEEDS / "lldpctl.txt").read_text())
    Path("n2.txt").write_text("LLDP neighbors:\n")
    assert any("no neighbour: n2." in note for note in ask("fabric", "n1.txt,n2.txt")["notes"])


def test_a_listed_cable_that_is_down_is_counted():
    fabric = read((SEEDS / "opensm-subnet.lst").read_text().replace("LOG=ACT", "LOG=DWN", 2))
    assert [fabric["links"], *(part["links"] for part in fabric["left_out"])] == [1, 1]


@pytest.mark.parametrize("text, expected", [("", "empty"), ("no UMAD port\n", "no line is in")])
def test_a_stated_format_excuses_no_file(text, expected):
    Path("good").write_text((SEEDS / "ibnetdiscover.txt").read_text())
    Path("bad").write_text(text)
    assert expected in refusal_of("fabric", "./good,./bad,format=ibnetdiscover")


def test_errors_at_a_chips_port_are_not_lost_where_the_plan_names_cages():
    Path("plan.csv").write_text((SEEDS / "ufm-infiniband.csv").read_text())
    Path("counts.csv").write_text("switch,port,crc_errors\nq1,1,500\n")
    found = ask("fabric", "plan.csv", "--counters", "counts.csv", status=1)["findings"]
    assert [each["subjects"] for each in found if each["code"] == "link-errors"] == [["q1/1"]]


def test_errors_at_a_port_with_no_cable_are_left_out_beside_a_breakout():
    Path("plan.csv").write_text("from,from_port,to,to_port\nh1,eth1,leaf,swp1\n"
                                "h2,eth1,leaf,swp7s0\n")
    Path("counts.csv").write_text("switch,port,crc_errors\nleaf,swp7,500\nleaf,swp9,500\n")
    found = ask("fabric", "plan.csv", "--counters", "counts.csv", status=1)["findings"]
    assert [each["subjects"] for each in found if each["code"] == "link-errors"] == [["leaf/swp7"]]


LLDP_NEIGHBOUR = "ChassisID: mac 02:00:00:00:01:01\nPortID: ifname swp1\n"
YAML_SWITCH = "- topology: t\n  tree:\n    switches:\n      - switch: a\n        nodes: n1\n"


@pytest.mark.parametrize("text, expected", [
    (f"LLDP neighbors:\n{LLDP_NEIGHBOUR}", "f:3: this neighbour has no Interface"),
    (f"Interface: eth1, via: LLDP\n{LLDP_NEIGHBOUR * 2}", "f:4: this neighbour has no Interface"),
    (f"{YAML_SWITCH}        switch: b\n        nodes: n2\n", "switch is given twice"),
    (f"{YAML_SWITCH}---\n{YAML_SWITCH}", "second document"),
    ("BlockName=a Nodes=n1\nBlockName=b Nodes=n2 BlockSizes=1\n", "f:2:"),
    ("SwitchName=a Nodes= LinkSpeed=1\n", "f:1:"),
    ('graph G {\n"h1":"eth1" -- "leaf":"swp1"\n}\n"h2":"eth1" -- "leaf":"swp2"\n', "f:4:"),
    ('graph G {\n"h1":"eth1" -- "leaf":"swp1"\n}\n/* rack 2\ngraph H {\n"h2" -- "leaf"\n}\n',
     "never closed"),
    ('graph G {\n"h1":"eth1" -- "leaf":"swp1"\n', "cut short"),
    ("Include f\n", "includes itself"), ("Include absent\n", "f:1: cannot read"),
    ("- topology: t\n  tree:\n    switches:\n      - switch: a\n        node: n1\n", "f:4:"),
    ("- topology: t\n  flat: true\n", "neither a tree nor blocks"), ("- topology: [\n", "f:2:"),
    ("Name,Port,Name,HCA/Port\nq1,1,a1,1\n", "must follow the first Name"),
    ("host,leaf,pod\nn1,,p\n", "f:2: this row has no leaf"),
    ("LLDP neighbors:\nInterface: eth1, via: LLDP\n", "no ChassisID"),
    ('vendid=0x2c9\nSwich 4 "S-a1"\n[1] "H-b1"[1]\n', "f:3:"),
    ("{ SW Ports:04 SystemGUID:a1 NodeGUID:\n", "f:1:")])
def test_what_is_not_understood_is_refused(text, expected):
    Path("f").write_text(text)
    assert expected in refusal_of("fabric", "./f")
