"""The switches' counters are joined to the fabric's cables, from the tools that operators have."""
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from benchmarks.launch import ROOT, lab
from cabling import write_cabling
from harness import SAMPLES, accept, ask, call, errors_of, findings_of, needs_samples, refusal_of
from opensm import Subnet, fat_tree

POLLERS = ROOT / "packaging/pollers"


def judged(fabric, *texts, words=(), status=1):
    for number, text in enumerate(texts):
        Path(f"counts{number}").write_text(text)
    files = ",".join(f"counts{number}" for number in range(len(texts)))
    return ask("fabric", fabric, "--counters", files, *words, status=status)


@pytest.fixture(scope="module")
def subnet(tmp_path_factory):
    """leaf1-spine2 has one lane. Then leaf0's port 3 counts errors, and then spine1 is mute."""
    network = fat_tree(6, 3, 3)
    for line in ('[5] "spine2"[2]', '[2] "leaf1"[5]'):
        network = network.replace(f'{line} # "" lid 0 4x', f'{line} # "" lid 0 1x')

    def poll(net):
        def poller():
            return call(["ibsim-run", POLLERS / "poll-infiniband"], None, cwd=net.folder,
                        env=net.environment).stdout
        net.healthy = poller()
        net.tell('PerformanceSet "leaf0"[3] PortCounters.SymbolErrorCounter=900')
        net.erring = poller()
        lid = net.tool("ibswitches").split('"leaf0"')[1].split()[4]
        net.one_port = net.tool("perfquery", lid, 3) + net.tool("perfquery", "-x", lid, 3)
        net.tell('Error "spine1" 100')
        net.mute = poller()
        (net.folder / "mute").write_text(net.tool("ibnetdiscover"))

    return Subnet(tmp_path_factory.mktemp("subnet"), network, while_running=poll)


def test_symbol_errors_are_named_with_their_switch_and_port(subnet):
    assert errors_of(judged(subnet.fabric, subnet.healthy, status=0)) == []
    assert errors_of(judged(subnet.fabric, subnet.erring, subnet.erring, status=0)) == []
    for texts in ([subnet.healthy, subnet.erring], [subnet.erring], [subnet.one_port]):
        [finding] = findings_of(judged(subnet.fabric, *texts), "link-errors")
        assert finding["subjects"] == ["leaf0-spine0"]
        assert "leaf0 port 3 <-> spine0 port 1" in finding["summary"]
        assert "900" in finding["summary"]
    Path("cut").write_text(subnet.erring.split("## Summary")[0])
    assert "cut short" in refusal_of("fabric", subnet.fabric, "--counters", "cut")


def test_a_mute_switch_is_one_finding(subnet):
    for result in (judged(subnet.fabric, subnet.erring, subnet.mute),
                   ask("fabric", subnet.folder / "ibnetdiscover", "--diff", subnet.folder / "mute",
                       status=1)):
        assert errors_of(result) == [("switch-down", "spine1")]
        assert "leaf0 port 4" in result["findings"][0]["summary"]


def test_a_link_with_one_lane_is_not_its_own_yardstick(namespaces, subnet):
    [finding] = ask("fabric", subnet.fabric, "--audit", status=1)["findings"]
    assert finding["summary"].startswith("leaf1 port 5 <-> spine2 port 2")
    Path("before").write_text(subnet.healthy)
    Path("after").write_text(subnet.erring)
    verdict = accept(lab(subnet.fabric, *subnet.lab_options()), "--only", "audit,counters",
                     "--switch-counters", "cat before; cp after before; exit 1")
    assert errors_of(verdict) == [("link-errors", "leaf0-spine0"), ("slow-link", "leaf1-spine2")]


@needs_samples
def test_the_audit_of_a_real_fabric_names_its_short_leaves_and_hosts():
    result = ask("fabric", SAMPLES / "topology/ibnetdiscover_ndr_dgx.txt", "--audit", status=1)
    leaves = [each["evidence"] for each in findings_of(result, "link-down")]
    assert len(leaves) == 12
    assert sum(each["usual_uplinks"] - each["uplinks"] for each in leaves) == 26
    hosts = findings_of(result, "nic-missing")
    assert sum(each["evidence"].get("nics") == 3 for each in hosts) == 10


def test_only_known_names_of_counters_and_of_ports_are_judged():
    heading = "switch,port,PFCSent,ifInErrors,odd_errors\n"
    erring = {"su1,swp1": 0, "su1,swp48": 1, "su2.example.org,33": 1, "10.0.0.3,Ethernet4": 1}
    before, after = (heading + "".join(f"{port},{count},{errors * count},{count}\n"
                                       for port, errors in erring.items()) for count in (5, 9))
    plan = write_cabling()
    result = judged(plan, before, after)
    assert errors_of(result) == [("link-errors", "su2-spine01")]
    assert any("odd_errors" in each["summary"] for each in findings_of(result, "untested"))
    Path("names").write_text("polled_switch,polled_port,switch,port\n10.0.0.3,Ethernet4,su3,swp2\n")
    assert ("link-errors", "gpu006-su3") in errors_of(judged(plan, before, after,
                                                             words=["--switch-names", "names"]))


def test_mlxlinks_bit_error_rates_have_limits():
    def output(host, raw, effective):
        return (f"# {host} mlx5_0\nState : Active\n\nPhysical Counters and BER Info\n-----\n"
                f"Raw Physical Errors Per Lane : 1,20,3,4\nEffective Physical BER : {effective}\n"
                f"Raw Physical BER : \x1b[32m{raw}\x1b[0m\n")

    result = judged(write_cabling(), "".join(output(*port) for port in (
        ("gpu001", "1E-9", "15E-255"), ("gpu002", "3E-7", "15E-255"),
        ("gpu003", "2E-4", "15E-255"), ("gpu004", "1E-9", "2E-10"))))
    assert errors_of(result) == [("link-errors", "gpu003-su2"), ("link-errors", "gpu004-su2")]
    assert findings_of(result, "link-errors")[2]["subjects"] == ["gpu002-su1"]
    Path("bare").write_text(output("a", 0, 0).partition("\n")[2])
    assert "# DEVICE PORT" in refusal_of("fabric", "cabling.csv", "--counters", "bare")


def test_the_sonic_poller_reads_portstat_and_says_who_is_silent():
    ports = {"swp33": {"STATE": "U", "RX_OK": "1,234,567", "RX_ERR": "1,200", "RX_DRP": "N/A"}}
    Path("ssh").write_text(f'#!/bin/sh\n[ "$3" = su1 ] || exit 255\necho Last cached time was now\n'
                           f"echo '{json.dumps(ports)}'\n")
    Path("ssh").chmod(0o755)
    text = call([POLLERS / "poll-sonic", "su1", "su2"],
                env={**os.environ, "PATH": f"{os.getcwd()}:{os.environ['PATH']}"}).stdout
    assert errors_of(judged(write_cabling(), text)) == [("link-errors", "su1-spine01"),
                                                        ("switch-down", "su2")]


@pytest.mark.parametrize("path", ["/metrics", ""])
def test_the_prometheus_poller_reads_an_exporter_and_a_server(path):
    labels = {"instance": "su1:9116", "ifName": "swp2"}

    class Endpoint(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            series = {"metric": {"__name__": "ifInErrors", **labels}, "value": [0, "4"]}
            self.wfile.write(
                b'ifInErrors{instance="su1:9116",ifName="swp2"} 4\ngo_threads 9\n'
                if self.path == "/metrics" else json.dumps({"data": {"result": [series]}}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}{path}"
        text = call([POLLERS / "poll-prometheus", url, "if.*"],
                    env={**os.environ, "no_proxy": "127.0.0.1"}).stdout
    assert "go_threads" not in text
    assert errors_of(judged(write_cabling(), text)) == [("link-errors", "gpu002-su1")]


@pytest.mark.parametrize("text, status", [
    ("switch,port,crc_errors\nleaf0,1,0\n", 0), ("switch,port,crc_errors\ntor7,1,0\n", 1),
    ("switch,port,pause_frames\nleaf0,1,0\n", 1)])
def test_counters_that_say_nothing_of_the_fabrics_errors_do_not_pass(text, status):
    result = judged("fat-tree:hosts=2,leaves=1,rate=1Gbps", text, status=status)
    assert len(findings_of(result, "untested")) == status


def test_an_error_counter_with_no_value_is_named_as_not_tested():
    result = judged("fat-tree:hosts=2,leaves=1,rate=1Gbps",
                    "switch,port,crc_errors,pause_frames\nleaf0,1,0,N/A\nleaf0,2,N/A,0\n", status=0)
    [untested] = findings_of(result, "untested")
    assert "of leaf0 port 2, because" in untested["summary"]
