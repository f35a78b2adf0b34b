"""What the latest release promised still works. Later ones may add to it, and reword it.

scripts/pin-release writes tests/golden from a release, through the functions here.
`-k "not launched"` leaves out the tests that need the lab or MPI.
"""
import json
import re
import shutil
from pathlib import Path

import pytest

from benchmarks.launch import CROSSTALK, ROOT, lab
from harness import ask, call, mpirun, run_words, started

pytestmark = pytest.mark.quick

GOLDEN = ROOT / "tests/golden"
FIXTURES = ROOT / "tests/fixtures"
SEEDS = ROOT / "tests/fuzz/seeds"
RUN = FIXTURES / "format-1.h5"
KILLED = FIXTURES / "format-1-killed.h5"
PATHS = FIXTURES / "format-1-paths.h5"
IMPORTED = FIXTURES / "format-1-imported.h5"
FAT_TREE = "fat-tree:hosts=4,leaves=2,spines=1,rate=100Gbps"
LAB = "fat-tree:hosts=3,leaves=1,rate=25Mbps"
PRICES = "switch-port=694,transceiver=199"
# The flags for which goal-output.txt is the simulator's output.
EXPORT = ["export", "--to", "goal", "-o", "sim", "--fabric", FAT_TREE, "--set", "trials=1",
          "--job", "ring-allreduce,name=a,size=400KiB", "--iterations", "1"]

# These read only files, so their output is the same on every machine.
ON_FILES = {
    "plan": ["plan", GOLDEN / "every-key.toml", "--fabric",
             "fat-tree:hosts=24,leaves=6,spines=2,rate=100Gbps"],
    "plan-shared-links": ["plan", "interference", "--compare", "flows=1,2", "--fabric",
                          "rail-optimized:hosts=4,nics=2,spines=1,rate=100Gbps,in-host=900Gbps"],
    "fabric": ["fabric", "fat-tree:hosts=16,radix=4,rate=400Gbps", "--prices", PRICES, "--watts",
               "switch=500", "--link-mtbf", "5y", "--bad-hosts", "1%", "--spare-hosts", "2"],
    "fabric-from-file": ["fabric", "stray.txt"],
    "fabric-diff": ["fabric", FAT_TREE, "--diff", "fat-tree:hosts=4,leaves=2,spines=2,rate=50Gbps"],
    "report": ["report", RUN],
    "report-paths": ["report", PATHS],
    "report-killed": ["report", KILLED],
    "report-accept": ["report", FIXTURES / "format-1-accept.h5"],
    "compare": ["compare", RUN, RUN, KILLED, "--prices", PRICES],
    "compare-regression": ["compare", IMPORTED, "slower.h5", "--max-regression", "5%"],
    "import": ["import", SEEDS / "log/all_reduce.log", "-o", "run.h5"],
    "export": EXPORT,
    "export-record": ["export", RUN, "--to", "ns3", "-o", "sim", "--trials", "1"],
    "validate": ["validate", PATHS, "--from", "mine", "times.csv", "--max-error", "1%"],
    "validate-prediction": ["validate", "--from", "goal", "sim"],
}
# These measure, so each is set up to have one exit status on any machine, however busy.
WITH_MPI = {
    "run": mpirun(4) + run_words(
        "--compare", "size=1k,2k", trials=2, duration="20ms", warmup=0,
        jobs=["pingpong,name=a,ranks=0-1,compute=1ms", "pingpong,name=b,ranks=2-3,compute=1ms"]),
    "doctor-failing": ["env", "SLURM_STEP_NUM_TASKS=16", CROSSTALK, "doctor"],
}
IN_THE_LAB = {
    "doctor": lab(LAB) + [CROSSTALK, "doctor"],
    "accept": lab(LAB, faults=["down:h2-leaf0"]) + [CROSSTALK, "accept", "-o", "run.h5"],
}
# In a measurement, the keys of these depend on the machine and on chance.
KEYED_BY_DATA = {"counters", "counters_absent", "counters_most_at", "evidence"}
JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
              float: "number", type(None): "null"}
ARGUMENT = re.compile(r"^ {2,10}(?:(-\w), *)?(--[\w-]+|[a-z][\w-]*)((?: [^\sa-z]+(?=\s|$))*)", re.M)


def golden(name):
    return json.loads((GOLDEN / f"{name}.json").read_text())


def golden_lines(name):
    return (GOLDEN / f"{name}.txt").read_text().splitlines()


def usage_of(*command):
    """What --help lists, without its sentences."""
    text = call([CROSSTALK, *command, "--help"]).stdout
    usage = {"commands": [], "positionals": [], "flags": {}, "required": []}
    for heading, body in re.findall(r"^(\w[\w ]*):\n((?: .*\n)+)", text, re.M):
        kind = heading.lower()
        for short, name, rest in [] if kind.startswith("example") else ARGUMENT.findall(body):
            words = rest.split()
            traits = [trait for trait in (short, "repeats" * ("..." in words)) if trait]
            if kind == "subcommands":
                usage["commands"].append(name)
            elif kind == "positionals":
                usage["positionals"].append([name, *traits])
            else:
                usage["flags"][name] = ["value" if words else "no value", *traits]
            if "REQUIRED" in words:
                usage["required"].append(name)
    return usage


def lay_out_files(case):
    if case == "fabric-from-file":
        Path("stray.txt").write_text((SEEDS / "fabric/ibnetdiscover.txt").read_text().replace(
            "h1 mlx5_0", "Mellanox Technologies Aggregation Node"))
    elif case == "compare-regression":
        log = (SEEDS / "log/all_reduce.log").read_text()
        Path("slower.log").write_text(log.replace("10.24  0.20  0.20", "20.48  0.10  0.10"))
        ask("import", "slower.log", "-o", "slower.h5")
    elif case == "validate":
        Path("times.csv").write_text("arm,job,phase,iteration_s,pauses\n" + "".join(
            f"victim.traffic_class={traffic_class},victim,{phase},{seconds},1\n"
            for traffic_class in (106, 138) for phase in ("alone", "together")
            for seconds in (0.1, 0.2)))
    elif case == "validate-prediction":
        ask(*EXPORT)
        shutil.copy(FIXTURES / "goal-output.txt", "sim/arm0-trial0-alone0/output.txt")


def values_in(value, is_measured, path=""):
    """Each value with its path. A finding that chance has no part in is named by its code."""
    yield path, value
    if isinstance(value, list):
        for item in value:
            code = item["code"] if path == ".findings" and not is_measured else ""
            yield from values_in(item, is_measured, f"{path}[{code}]")
    elif isinstance(value, dict) and not (is_measured and path.split(".")[-1] in KEYED_BY_DATA):
        for key, item in value.items():
            yield from values_in(item, is_measured, f"{path}.{key}")


def types_of(values):
    """Each path's type, which is null only where all of its values are."""
    types = {}
    for path, value in values:
        types.setdefault(path or ".", set()).add(JSON_TYPES[type(value)])
    return {path: " or ".join(sorted(names - {"null"})) or "null" for path, names in types.items()}


def output_of(case):
    """The exit status, and the type at each path of the JSON."""
    lay_out_files(case)
    command = {**WITH_MPI, **IN_THE_LAB}.get(case) or [CROSSTALK, *map(str, ON_FILES[case])]
    with started(command + ["--json"]) as process:
        output, errors = process.communicate(timeout=120)
    assert output, errors
    return process.returncode, types_of(values_in(json.loads(output), case not in ON_FILES))


def csv_header():
    return call([CROSSTALK, "report", RUN, "--csv"]).stdout.splitlines()[0].split(",")


def documented_codes(root):
    """Those in the tables' first column, and in the section that has no table."""
    codes = set()
    for section in (root / "docs/findings.md").read_text().split("\n## ")[1:]:
        cells = re.findall(r"^\|(.*?)\|", section, re.M) or [section]
        codes.update(re.findall(r"`([a-z][a-z0-9-]*)`", " ".join(cells)))
    return codes


def defined_codes():
    header = (ROOT / "core/finding_code.hpp").read_text()
    return set(re.findall(r'FindingCode \w+\{\s*"(.*?)"', header))


def assert_json_is_kept(case):
    kept = golden(f"json/{case}")
    status, found = output_of(case)
    # A measurement may have no interval or no finding by chance, and so none of their keys.
    hollow = () if case in ON_FILES else tuple(
        path + step for path, kind in found.items() for step in ".["
        if kind == "null" or (kind == "array" and f"{path}[]" not in found))
    lost = [path for path in kept["keys"] if path not in found and not path.startswith(hollow)]
    changed = {path: (kind, found[path]) for path, kind in kept["keys"].items()
               if kind != "null" and found.get(path, kind) not in (kind, "null")}
    assert (status, lost, changed) == (kept["status"], [], {})


@pytest.mark.parametrize("page", sorted(path.stem for path in GOLDEN.glob("help/*.json")))
def test_commands_and_flags_are_kept(page):
    kept = golden(f"help/{page}")
    found = usage_of() if page == "crosstalk" else usage_of(page)
    assert set(kept["commands"]) <= set(found["commands"])
    for flag, traits in kept["flags"].items():
        assert set(traits) <= set(found["flags"].get(flag, ())), flag
    assert len(kept["positionals"]) <= len(found["positionals"])
    for before, now in zip(kept["positionals"], found["positionals"]):
        assert set(before) <= set(now)
    assert set(found["required"]) <= set(kept["required"])


@pytest.mark.parametrize("case", ON_FILES)
def test_json_from_files_is_kept(case):
    assert_json_is_kept(case)


@pytest.mark.parametrize("case", WITH_MPI)
def test_json_launched_with_mpi_is_kept(case):
    assert_json_is_kept(case)


@pytest.mark.parametrize("case", IN_THE_LAB)
def test_json_launched_in_the_lab_is_kept(namespaces, case):
    assert_json_is_kept(case)


def test_every_command_with_json_has_a_case_and_every_pinned_case_is_run():
    cases = {*ON_FILES, *WITH_MPI, *IN_THE_LAB}
    assert {path.stem for path in GOLDEN.glob("json/*.json")} == cases
    for command in golden("help/crosstalk")["commands"]:
        assert command in cases or "--json" not in golden(f"help/{command}")["flags"]


def test_csv_columns_keep_their_places():
    kept = golden_lines("csv-columns")
    assert csv_header()[:len(kept)] == kept


def test_finding_codes_are_kept():
    assert set(golden_lines("finding-codes")) <= defined_codes()


def test_every_finding_code_is_in_the_manual():
    assert defined_codes() <= documented_codes(ROOT)


def test_scenario_keys_are_kept():
    scenario = GOLDEN / "every-key.toml"
    assert set(golden_lines("scenario-keys")) <= set(re.findall(r"^(\w+) =", scenario.read_text(),
                                                                re.M))
    assert len(ask(*ON_FILES["plan"])["arms"][0]["jobs"]) == 4
