# The program's own objects, on models of CUDA and NCCL. It runs wherever this build folder's
# `gpu_double/lib` is copied beside it.
add_library(cuda_double SHARED cudart.cpp device_memory.cpp kernels.cpp settings.cpp streams.cpp)
add_library(nccl_double SHARED nccl.cpp nccl_communicator.cpp)
target_include_directories(cuda_double SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
target_include_directories(cuda_double PRIVATE ${PROJECT_BINARY_DIR}/include/bench
                                               ${PROJECT_BINARY_DIR}/include/core)
target_link_libraries(cuda_double PUBLIC Threads::Threads)
target_link_libraries(nccl_double PRIVATE cuda_double)
foreach(target cuda_double nccl_double)
  target_compile_options(${target} PRIVATE -O2)
endforeach()
set(libraries ${PROJECT_BINARY_DIR}/tests/gpu_double/lib)
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(nccl_double PROPERTIES OUTPUT_NAME nccl SUFFIX .so.2)
set_target_properties(cuda_double nccl_double PROPERTIES SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${libraries})

add_executable(crosstalk_on_gpu_double ${PROJECT_SOURCE_DIR}/cli/main.cpp)
target_link_libraries(crosstalk_on_gpu_double PRIVATE crosstalk_cli crosstalk_bench cuda_double)
add_dependencies(crosstalk_on_gpu_double nccl_double)
# Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which may lead to the real NCCL.
target_link_options(crosstalk_on_gpu_double PRIVATE LINKER:--disable-new-dtags)
set_target_properties(crosstalk_on_gpu_double PROPERTIES BRINGS_OWN_CUDA ON BUILD_RPATH_USE_ORIGIN ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# A program looks for the steering library beside itself.
file(CREATE_LINK ../libcrosstalk-steer.so ${PROJECT_BINARY_DIR}/tests/libcrosstalk-steer.so SYMBOLIC)
