from pathlib import Path

from spack.package import conflicts, depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Crosstalk(CMakePackage):
    """An MPI fabric benchmark and contention harness."""

    # The clone that this recipe is in.
    git = Path(__file__).resolve().parents[5].as_uri()
    version("main", branch="main")

    variant("verbs", default=True, description="The verbs transport")
    variant("ucx", default=True, description="The UCX transport")
    variant("cuda", default=False, description="GPU memory")
    variant("nccl", default=False, description="NCCL's collectives")
    variant("graphviz", default=False, description="Read topology.dot")
    variant("protobuf", default=False, description="Export to ASTRA-sim")
    conflicts("+nccl", when="~cuda")
    conflicts("%gcc@:11")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")
    depends_on("hdf5@1.10.3:")
    depends_on("hwloc@2.1:")
    depends_on("metis")
    depends_on("libdeflate")
    depends_on("zlib-api")
    depends_on("fmt@9:")
    depends_on("cli11@2:")
    depends_on("tomlplusplus@3:")
    depends_on("nlohmann-json")
    depends_on("cereal")
    depends_on("boost")
    depends_on("rdma-core@34:", when="+verbs")
    depends_on("ucx@1.10:", when="+ucx")
    depends_on("cuda@11.8:", when="+cuda")
    depends_on("nccl", when="+nccl")
    depends_on("graphviz", when="+graphviz")
    depends_on("protobuf", when="+protobuf")

    def cmake_args(self) -> list[str]:
        return [self.define_from_variant(f"CROSSTALK_{name.upper()}", name)
                for name in ("verbs", "ucx", "cuda", "nccl", "graphviz", "protobuf")]
