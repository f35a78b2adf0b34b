"""The manual's commands, page by page: in the lab in place of a cluster, and in a short time."""
import os
import re
import shutil
import textwrap
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, ROOT
from harness import call, measure, mpirun

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SEEDS = ROOT / "tests/fuzz/seeds"
FAT_TREE = "fat-tree:hosts=8,leaves=2,spines=2,rate=100Mbps"
RAILS = "rail-optimized:hosts=4,nics=2,spines=2,rate=100Mbps"
# These build the project, fetch packages or need a scheduler.
NOT_RUN = re.compile(r"^(scripts/|cmake -B|conda |tar |sbatch ).*", re.MULTILINE)
STAND_INS = {
    r"\bmpirun( -np \d+)?": "crosstalk lab cluster.toml --",
    r"(crosstalk run .*?-o \S+)": r"\1 --set trials=1 --set duration=50ms --set warmup=0s"
                                  " --set min_iterations=1",
    # A fit to one iteration without a warm-up, which queues have begun, beats the link rate.
    r"(crosstalk run calibration .*)": r"\1 --set warmup=100ms --set duration=250ms",
    "--set trials=20": "", "--soak 8h": "--soak 100ms", "eth0": "mgmt0", "--set memory=cuda": "",
    "gpt.size=16MiB": "gpt.size=1MiB", "size=1M,4M,16M": "size=64k,1M",
    "--max-error 10%": "--max-error 100%", "dp=8,": "dp=1,", "wiring:hosts=64": "wiring:hosts=8",
    "trace.json.gz": f"{SEEDS}/kineto/profile.json", r"\./train": "true",
    r"--for \w+": "--for 2s", "squeue >": "echo train 'h[0-3]' >",
    "-o host.h5": "-o host.h5 --nic lo", "cpack ": "cpack -B packages "}


def commands_on(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    blocks = re.findall(r"\n\n((?:    .*\n)+)", text)
    return NOT_RUN.sub("", "".join(map(textwrap.dedent, blocks))).strip()


def lay_out_files(page, script):
    Path("build").symlink_to(BUILD)
    call([CROSSTALK, "fabric", RAILS if page.stem == "wirings" else FAT_TREE, "--toml",
          "cluster.toml"])
    for seed in ("fabric/ibnetdiscover.txt", "tables/opensm-lfts.dump", "log/all_reduce.log",
                 "log/nccl_iterations.json", "times/quiet.csv", "times/busy.csv"):
        shutil.copy(SEEDS / seed, ".")
    call([CROSSTALK, "fabric", "ibnetdiscover.txt", "--toml", "blueprint.toml"])
    Path("my.toml").write_text("".join(re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)))
    Path("poll-switches").write_text(f"#!/bin/sh\ncat '{SEEDS}/switches/counters.csv'\n")
    Path("poll-switches").chmod(0o755)
    if "crosstalk run" not in script:
        written = set(re.findall(r"-o (\S+)", script))
        for record in set(re.findall(r"[\w-]+\.h5", script)) - written:
            shutil.copy(ROOT / "tests/fixtures/format-1.h5", record)


@pytest.mark.parametrize("page", filter(commands_on, PAGES), ids=lambda page: page.stem)
def test_the_commands_run(namespaces, page):
    script = commands_on(page)
    for shown, stand_in in STAND_INS.items():
        script = re.sub(shown, stand_in, script)
    if "crosstalk steer" in script:
        script = script.replace("cluster.toml --", "cluster.toml --rdma --")
    lay_out_files(page, script)
    call(["bash", "-ex", "-c", script], timeout=400,
         env={**os.environ, "HOME": os.getcwd(), "PATH": f"{BUILD}:{os.environ['PATH']}"})
    for output in re.findall(r"(?:-o|--html|--svg|--prefix|-B) (?:~/)?([\w.-]+)", script):
        assert Path(output).exists()


def test_the_python_examples_read_a_record():
    job = measure(mpirun(2), jobs=["incast,size=16M"])["arms"][0]["jobs"][0]
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/record.md").read_text(), re.DOTALL)
    printed = call(["/usr/bin/python3", "-c", "\n".join(code)]).stdout
    by_pandas = re.search(r"(\S+)\ndtype", printed)[1]  # rounded to six places
    assert float(by_pandas) == pytest.approx(job["alone"]["mean_s"], abs=5.1e-7)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "ARCHITECTURE.md", ROOT / "results/README.md"],
                         ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
                              for each in headings], path
