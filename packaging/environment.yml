# Everything that the build needs, for those with no root. docs/install.md has the commands.
name: crosstalk
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - make
  - pkg-config
  - openmpi>=5  # or mpich
  - hdf5
  - libhwloc
  - libxml2-devel  # hwloc.pc asks for these two
  - zlib
  - metis
  - libdeflate
  - isa-l
  - fmt
  - cli11
  - tomlplusplus
  - nlohmann_json
  - cereal
  - libboost-headers
  - rdma-core
