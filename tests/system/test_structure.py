"""What the build promises to contributors."""
from pathlib import Path

import pytest

from benchmarks.launch import BUILD, ROOT
from harness import call

pytestmark = pytest.mark.quick


def check_layers(includes, status):
    """A folder of the layers `.`, `low` and `high`, whose files each include one header."""
    for name, header in includes.items():
        path = Path("part", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#include "{header}"\n')
    return call(["cmake", f"-DFOLDER={Path('part').resolve()}", "-DLAYERS=.;low;high", "-P",
                 str(ROOT / "cmake/CheckLayers.cmake")], status).stderr


def test_includes_may_point_down_or_along():
    check_layers({"high/deep/a.cpp": "part/low/b.hpp", "low/b.hpp": "part/c.hpp",
                  "low/d.cpp": "part/low/b.hpp", "c.hpp": "other/high/e.hpp"}, 0)


@pytest.mark.parametrize("name, header", [
    ("low/a.cpp", "part/high/b.hpp"), ("a.hpp", "part/low/deep/b.hpp"),
    ("low/a.cpp", "../high/b.hpp"), ("low/a.cpp", "part/low/../high/b.hpp"),
    ("unlisted/a.cpp", "vector")])
def test_an_include_that_points_up_fails_the_build(name, header):
    assert f"part/{name}" in check_layers({name: header}, 1)


def test_only_the_runtime_and_its_tests_call_mpi():
    def calls_mpi(program):
        return " MPI_" in call(["nm", "--undefined-only", str(BUILD / "tests" / program)]).stdout

    assert calls_mpi("runtime_tests") and not calls_mpi("decision_tests")
