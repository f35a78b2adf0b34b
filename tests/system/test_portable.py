"""The portable tarball, on a machine that has only glibc, a shell and basic tools."""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, ROOT
from harness import assert_every_arm_measured, call, require, run_words

PREFIX = "/opt/elsewhere/crosstalk-portable"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2"]
ENTER = 'for each in dev proc sys; do mount --rbind /$each "$0/$each"; done; exec chroot "$0" "$@"'


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    require(shutil.which("patchelf") and shutil.which("dpkg-query"), "it needs patchelf and dpkg")
    folder = tmp_path_factory.mktemp("portable")
    call([str(ROOT / "scripts/portable"), str(folder)], timeout=300,
         env={**os.environ, "CROSSTALK_BUILD": str(BUILD)})
    return folder / "crosstalk-portable.tar.gz"


def copy_into(root, path):
    target = root / Path(path).relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def libraries_of(program):
    return re.findall(r"(/\S+) \(0x", call(["ldd", str(program)]).stdout)


def system_folder():
    return Path(libraries_of("/bin/sh")[0]).parent


def make_machine(root, tarball, tools=("sh",)):
    """The `tools` are this machine's, and the others are BusyBox's."""
    require(shutil.which("busybox"), "it needs busybox")
    for folder in ("bin", "dev", "etc", "proc", "sys", "tmp", "opt/elsewhere"):
        (root / folder).mkdir(parents=True)
    for name in ("libm.so.6", "libdl.so.2", "librt.so.1", "libpthread.so.0", "libresolv.so.2",
                 "libutil.so.1"):
        copy_into(root, system_folder() / name)
    for tool in tools:
        for path in (f"/bin/{tool}", *libraries_of(f"/bin/{tool}")):
            copy_into(root, path)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for tool in set(call(["busybox", "--list"]).stdout.split()) - {*tools, "busybox"}:
        (root / "bin" / tool).symlink_to("busybox")
    (root / "usr").symlink_to(".")
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    call(["tar", "-xf", str(tarball), "-C", str(root / "opt/elsewhere")])
    return root


@pytest.fixture(scope="module")
def machine(tarball, tmp_path_factory, namespaces):
    return make_machine(tmp_path_factory.mktemp("bare"), tarball)


def on(machine, *words, path=f"{PREFIX}/bin:/bin", **options):
    return call(["unshare", "--user", "--map-root-user", "--mount", "env",
                 "PATH=/usr/sbin:/usr/bin", "sh", "-ec", ENTER, str(machine), "/bin/env", "-i",
                 "HOME=/tmp", f"PATH={path}", *words], **options)


def test_it_is_small_and_has_its_licences_but_no_double(tarball):
    assert tarball.stat().st_size < 25e6
    names = {name.partition("/")[2] for name in call(["tar", "-tf", str(tarball)]).stdout.split()}
    assert {"licenses/libopenmpi3", "licenses/libibverbs1", "licenses/SOURCES"} < names
    assert not [name for name in names if re.search("double|libcuda|libnccl|libc.so", name)]


def test_two_ranks_write_a_record_that_report_reads(machine):
    words = run_words("--compare", "transport=shm,tcp,mpi,ucx", jobs=["ring-allreduce,size=64KiB"],
                      output="/tmp/run.h5")
    errors = on(machine, *MPIRUN, "crosstalk", *words[1:]).stderr
    assert "mca_base" not in errors and "help file" not in errors
    result = json.loads(on(machine, "crosstalk", "report", "/tmp/run.h5", "--json").stdout)
    assert_every_arm_measured(result, 4)


def test_doctor_needs_neither_a_launcher_nor_the_path(machine):
    done = on(machine, f"{PREFIX}/bin/crosstalk", "doctor", "--json", path="/bin")
    assert json.loads(done.stdout)["facts"]


def test_a_hosts_own_verbs_library_is_used_and_its_mpi_is_not(machine):
    tree = machine / PREFIX[1:]
    log = call([str(tree / "bin/crosstalk"), "--version"],
               env={"LD_DEBUG": "libs", "LD_LIBRARY_PATH": str(system_folder())}).stderr
    loaded = {Path(path).name: Path(path).resolve()
              for path in re.findall(r"calling init: (\S+)", log)}
    assert not loaded["libibverbs.so.1"].is_relative_to(tree)
    assert not loaded["libstdc++.so.6"].is_relative_to(tree)
    assert loaded["libmpi.so.40"].is_relative_to(tree)


def test_its_mpirun_starts_ranks_on_other_hosts(machine):
    programs = machine / PREFIX[1:] / "bin"
    done = call(["crosstalk", "lab", "fat-tree:hosts=2,leaves=1,rate=50Mbps", "--rdma", "--",
                 "sh", "-c", "readlink /proc/$PPID/exe >&2; exec crosstalk doctor"],
                env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"})
    assert done.stderr.count(f"{PREFIX}/libexec/orted") == 2 and "RDMA MTU: 4096" in done.stdout


def test_its_gpu_tests_pass_on_the_double(tarball, namespaces):
    double = BUILD / "tests/crosstalk_on_gpu_double"
    require(double.exists(), "the GPU double needs the CUDA toolkit and nccl.h to be built")
    root = make_machine(Path("bare").resolve(), tarball, tools=("sh", "bash", "timeout"))
    # The double's libraries lie where the driver's would. Its program takes the real one's place.
    for library in (BUILD / "tests/gpu_double/lib").iterdir():
        shutil.copy(library, root / system_folder().relative_to("/"))
    program = root / PREFIX[1:] / "libexec/crosstalk"
    search_path = call(["patchelf", "--print-rpath", str(program)]).stdout.strip()
    call(["strip", "-o", str(program), str(double)])
    call(["patchelf", "--force-rpath", "--set-rpath", search_path, str(program)])
    done = on(root, "FAKE_GPUS=1", f"GPU_TESTS_SIZE={8 << 20}", "gpu-tests", status=None,
              timeout=480)
    assert "gpu-tests: 0 failed" in done.stdout, done.stdout + done.stderr
    assert re.search(r"^ok +nccl_collectives", done.stdout, re.MULTILINE)


def test_a_missing_build_is_refused():
    done = call([str(ROOT / "scripts/portable")], status=2,
                env={**os.environ, "CROSSTALK_BUILD": "nowhere"})
    assert "nowhere/crosstalk; build it" in done.stderr and not os.listdir()
