set(VERBS_sources host/verbs/* transports/verbs/*)
set(UCX_sources transports/ucx/*)
set(CUDA_sources gpu/cuda/*)
set(NCCL_sources transports/nccl/*)
set(left_out "")
set(built_in "")
foreach(name VERBS UCX CUDA NCCL)
  list(APPEND built_in CROSSTALK_HAS_${name}=${CROSSTALK_HAS_${name}})
  if(NOT CROSSTALK_HAS_${name})
    list(APPEND left_out ${${name}_sources})
  endif()
endforeach()
if(CROSSTALK_HAS_CUDA)
  list(APPEND left_out gpu/without_cuda.cpp)
endif()

pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
crosstalk_folder(bench USES core patterns topology placement model plan record probing steer analysis accept
                 watch
                 WITHOUT ${left_out} PRECOMPILE wire.hpp <plan/forecast.hpp> <record/writer.hpp>
                 LAYERS . host memory gpu bootstrap transports engine counters watchdog checks setup
                        paths run acceptance watching
                 PRIVATE MPI::MPI_CXX Threads::Threads PkgConfig::hwloc ${CMAKE_DL_LIBS})
target_include_directories(crosstalk_bench SYSTEM PUBLIC ${CEREAL_INCLUDE_DIR})
target_compile_definitions(crosstalk_bench PRIVATE CROSSTALK_VERSION="${PROJECT_VERSION}"
                                                   ${built_in})

if(CROSSTALK_HAS_VERBS)
  target_link_libraries(crosstalk_bench PRIVATE PkgConfig::verbs)
endif()
if(CROSSTALK_HAS_UCX)
  target_link_libraries(crosstalk_bench PRIVATE PkgConfig::ucx)
endif()
if(CROSSTALK_HAS_CUDA)
  add_library(crosstalk_kernels STATIC gpu/cuda/kernels.cu)
  target_include_directories(crosstalk_kernels PRIVATE ${PROJECT_BINARY_DIR}/include/bench
                                                       ${PROJECT_BINARY_DIR}/include/core)
  target_compile_options(crosstalk_kernels PRIVATE --expt-relaxed-constexpr)
  target_include_directories(crosstalk_bench SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # The static runtime opens the driver only when it is first called. A test program that has
  # BRINGS_OWN_CUDA links a double in place of both.
  target_link_libraries(crosstalk_kernels PUBLIC CUDA::cudart_static)
  target_link_libraries(crosstalk_bench INTERFACE
                        $<$<NOT:$<BOOL:$<TARGET_PROPERTY:BRINGS_OWN_CUDA>>>:$<LINK_ONLY:crosstalk_kernels>>)
endif()
if(CROSSTALK_HAS_NCCL)
  target_include_directories(crosstalk_bench SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()
