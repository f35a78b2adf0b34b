# The toolchain of the `dev` preset. Clang compiles this code twice as fast as GCC, and keeps its
# precompiled headers' templates ready made.
find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)

# Thin archives without an index, which LLD does not need, so that an edit copies no objects.
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
set(CMAKE_CXX_ARCHIVE_CREATE "<CMAKE_AR> qcTS <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_APPEND "<CMAKE_AR> qTS <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
