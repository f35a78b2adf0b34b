cmake_minimum_required(VERSION 3.22)
project(crosstalk VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # a library need not wait for those that it uses

option(CROSSTALK_TESTS "Build the tests" OFF)
option(CROSSTALK_WERROR "Treat compiler warnings as errors" OFF)
option(CROSSTALK_UNITY "Compile each folder's sources as one" ON)
option(CROSSTALK_JOIN_SUBFOLDERS "With its subfolders: quicker from cold, slower after an edit" OFF)
option(CROSSTALK_PRECOMPILE "Precompile the libraries' headers: quicker without CROSSTALK_UNITY" OFF)
option(CROSSTALK_SANITIZE "Build with ASan and UBSan" OFF)
option(CROSSTALK_FUZZ "Build for libFuzzer, with Clang" OFF)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave defaulted fields out on purpose.
set(warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
             -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict)  # GCC 12 warns falsely about "text" + std::string
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CROSSTALK_UNITY)
  list(APPEND warnings -Wno-subobject-linkage)  # it takes the joined sources for headers
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  list(APPEND warnings -Wno-deprecated-declarations)  # libstdc++ 12's stable_sort trips it
endif()
if(CROSSTALK_WERROR)
  list(APPEND warnings -Werror)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

if(CROSSTALK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
if(CROSSTALK_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 REQUIRED COMPONENTS CXX)
find_package(HDF5 1.10.3 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_path(CEREAL_INCLUDE_DIR cereal/archives/binary.hpp REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)

include(GNUInstallDirs)
set(own_libraries ${CMAKE_INSTALL_LIBDIR}/crosstalk)
include(cmake/Optional.cmake)
include(cmake/Folder.cmake)
foreach(folder core patterns topology placement model plan record probing steer analysis accept watch
               bench lab cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)

if(CROSSTALK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
