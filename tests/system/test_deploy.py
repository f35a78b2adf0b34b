"""The examples in packaging/, as far as they run without their schedulers."""
import json
import os
import re
import shlex
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, CROSSTALK, ROOT, lab
from harness import call

PACKAGING = ROOT / "packaging"


def stand_in(name, script):
    Path(name).write_text(f"#!/bin/bash\n{script}\n")
    Path(name).chmod(0o755)


def test_every_series_of_the_dashboard_is_one_that_accept_or_watch_writes(namespaces):
    fabric = lab("fat-tree:hosts=2,leaves=1,rate=25Mbps", "--rdma", "--lossless")
    call(fabric + [CROSSTALK, "accept", "--quick", "-o", "a.h5", "--prometheus", "a.prom"], None)
    call(fabric + ["bash", "-c", """
        ([ $HOSTNAME = h0 ] && until grep -qs port_flaps w.prom; do sleep 0.1; done &&
            ip link set $CROSSTALK_NIC down && until grep -q 'alert{' w.prom; do sleep 0.1; done &&
            cp w.prom seen.prom && kill $$) >/dev/null 2>&1 &
        exec "$@" """, "bash", CROSSTALK, "watch", "-o", "w.h5", "--for", "50s", "--prometheus",
                   "w.prom", "--interval", "100ms", "--persist", "600ms"], status=1)
    written = set(re.findall(r"^\w+", Path("a.prom").read_text() + Path("seen.prom").read_text(),
                             re.MULTILINE))
    panels = json.loads((PACKAGING / "grafana/crosstalk.json").read_text())["panels"]
    shown = {name for panel in panels
             for name in re.findall(r"crosstalk_\w+", panel["targets"][0]["expr"])}
    assert len(shown) > 10 and shown <= written


@pytest.mark.quick
@pytest.mark.parametrize("job, status, drain, expected", [
    (7, 0, "", 0), (7, 1, "n1", 1), (7, 1, "", 0), (7, 3, "n1", 0),
    (8, 1, "n1", 0)])
def test_the_prolog_fails_only_for_a_finding_about_its_node(job, status, drain, expected):
    stand_in("mpirun", f"echo {drain} >prolog.drain; exit {status}")
    stand_in("pgrep", f"echo 99 slurmstepd: [{job}.extern]")
    stand_in("logger", 'echo "$@" >logged')
    call([PACKAGING / "slurm/prolog"], expected, env={
        "CROSSTALK_PATH": f"{os.getcwd()}:/usr/bin", "CROSSTALK_RESULTS": os.getcwd(),
        "SLURM_JOB_ID": "7"})
    assert Path("logged").exists() == (job == 7 and status != expected)


def test_the_pyxis_script_gives_accept_flags_that_it_takes(namespaces):
    launcher = shlex.join(lab("fat-tree:hosts=2,leaves=1,rate=50Mbps"))
    stand_in("srun", f'while [[ $1 == --* ]]; do shift; done; exec {launcher} "$@"')
    call(["bash", PACKAGING / "slurm/accept-pyxis.sbatch", "image.sqsh", "--only", "reach"],
         env={**os.environ, "PATH": f"{os.getcwd()}:{BUILD}:{os.environ['PATH']}",
              "SLURM_JOB_ID": "7"})
    assert "PASS" in Path("accept-7.html").read_text()
