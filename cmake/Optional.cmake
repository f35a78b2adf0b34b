# Finds the libraries that the program can do without, and sets CROSSTALK_HAS_NAME to 1 or 0.
# CROSSTALK_NAME is AUTO to use one if it is there, ON to insist, and OFF to leave it out.

macro(crosstalk_optional name description)
  set(CROSSTALK_${name} AUTO CACHE STRING "Build with ${description}: AUTO, ON or OFF")
  set(CROSSTALK_HAS_${name} 0)
  if(CROSSTALK_${name} AND ${ARGN})
    set(CROSSTALK_HAS_${name} 1)
    set_property(GLOBAL APPEND PROPERTY crosstalk_built_in ${name})
  elseif(CROSSTALK_${name} AND NOT CROSSTALK_${name} STREQUAL AUTO)
    message(FATAL_ERROR "CROSSTALK_${name} is ON, but ${description} was not found")
  else()
    message(STATUS "Building without ${description}")
  endif()
endmacro()

pkg_check_modules(verbs IMPORTED_TARGET libibverbs>=1.12)
crosstalk_optional(VERBS "rdma-core 34 or later" verbs_FOUND)

pkg_check_modules(ucx IMPORTED_TARGET ucx>=1.10)
crosstalk_optional(UCX "UCX 1.10 or later" ucx_FOUND)

find_package(CUDAToolkit 11.8 QUIET)
crosstalk_optional(CUDA "the CUDA toolkit 11.8 or later" CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_FOUND)
if(CROSSTALK_HAS_CUDA)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  # Ampere, Hopper and Blackwell. Each also gives PTX, which later GPUs compile when they load it.
  set(architectures 80 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100 120)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures")
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ENV NCCL_HOME ${CUDAToolkit_INCLUDE_DIRS}
            PATH_SUFFIXES include)
endif()
crosstalk_optional(NCCL "NCCL's header" CROSSTALK_HAS_CUDA AND NCCL_INCLUDE_DIR)

find_package(Protobuf QUIET)
crosstalk_optional(PROTOBUF "protobuf" Protobuf_FOUND AND Protobuf_PROTOC_EXECUTABLE)
