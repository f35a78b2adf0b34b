"""The installed program, away from its sources."""
import re
from pathlib import Path

from benchmarks.launch import BUILD, CROSSTALK, ROOT
from harness import call


def test_it_runs_from_its_prefix_with_its_scenarios_manual_and_completion():
    call(["cmake", "--install", str(BUILD), "--prefix", "prefix"])
    program = "prefix/bin/crosstalk"
    assert "built with: mpi tcp" in call([program, "--version"]).stdout
    assert "interference" in call([program, "scenarios"]).stdout
    manual = Path("prefix/share/man/man1/crosstalk.1").read_text()
    commands = re.findall(r"^\.SS (\w+)", manual, re.MULTILINE)
    assert {"run", "accept", "validate"} < set(commands)
    for command in commands:
        examples = call([program, command, "--help"]).stdout.split("Example")[1]
        assert f"crosstalk {command}" in examples
    completed = call(["bash", "-c", ". prefix/share/bash-completion/completions/crosstalk; "
                      "COMP_WORDS=(crosstalk run victim); COMP_CWORD=2; _crosstalk; "
                      "echo $COMPREPLY"])
    assert completed.stdout == "victim-flow\n"


def test_the_labs_rdma_nics_are_installed_with_it(namespaces):
    call(["cmake", "--install", str(BUILD), "--prefix", "prefix"])
    program = "prefix/bin/crosstalk"
    done = call([program, "lab", "fat-tree:hosts=2,leaves=1,rate=1Mbps", "--rdma", "--", program,
                 "doctor"])
    assert "RDMA MTU: 4096" in done.stdout


def test_the_shipped_scenarios_are_listed_and_printed():
    listed = call([CROSSTALK, "scenarios"]).stdout.splitlines()[1:]
    assert len(listed) == len(list(ROOT.glob("scenarios/*.toml")))
    assert call([CROSSTALK, "scenarios", "priority"]).stdout == (
        ROOT / "scenarios/priority.toml").read_text()
