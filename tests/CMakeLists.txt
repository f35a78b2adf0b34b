find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/simulated_run.cpp support/simulated_fabric.cpp
                                support/simulated_cluster.cpp support/fault_campaign.cpp
                                support/steering_campaign.cpp support/exact_hashing.cpp
                                support/message_simulation.cpp support/simulated_ports.cpp
                                patterns/paper_run.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC crosstalk_accept crosstalk_watch crosstalk_lab)

add_library(runtime_support STATIC fuzz/parsers.cpp)
target_compile_definitions(runtime_support PUBLIC
                           CROSSTALK_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds"
                           PRIVATE CROSSTALK_HAS_PROTOBUF=${CROSSTALK_HAS_PROTOBUF})
target_link_libraries(runtime_support PUBLIC test_support crosstalk_cli)
if(CROSSTALK_SANITIZE)
  # The tests spend most of their time in these, and unoptimised it is minutes.
  set_source_files_properties(patterns/paper_run.cpp PROPERTIES COMPILE_OPTIONS -O1)
  target_compile_options(crosstalk_patterns PRIVATE -O1)
endif()

file(GLOB_RECURSE all_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
if(CROSSTALK_HAS_VERBS)
  target_sources(test_support PRIVATE lab/virtual_lab.cpp)
else()
  list(FILTER all_tests EXCLUDE REGEX "/(roce_nic|dcqcn|address_vector)_test")
endif()

# The tests whose paths `filter` (INCLUDE or EXCLUDE) keeps of those that need the runtime.
function(add_unit_tests target filter support)
  set(sources ${all_tests})
  list(FILTER sources ${filter} REGEX "^(bench|fuzz)/")
  add_executable(${target} ${sources})
  crosstalk_compile_together(${target} ${sources})
  crosstalk_precompile(${target} <gmock/gmock.h> <plan/forecast.hpp> <record/writer.hpp>)
  # GoogleTest's macros take far longer to optimise than to run.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE ${support} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${target} PRIVATE
                             CROSSTALK_SAMPLES="${PROJECT_SOURCE_DIR}/../shared/samples")
  # The limits only end a hang. CI gives the sanitized tests what time the others leave.
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 600
                       PROPERTIES TIMEOUT 1800)
endfunction()
add_unit_tests(decision_tests EXCLUDE test_support)
add_unit_tests(runtime_tests INCLUDE runtime_support)
target_link_libraries(runtime_tests PRIVATE MPI::MPI_CXX)
add_custom_target(unit_tests)
add_dependencies(unit_tests decision_tests runtime_tests)

# Only a fuzzing build links it, but every build compiles it.
add_library(fuzz_entry OBJECT fuzz/fuzz_parsers.cpp)
target_link_libraries(fuzz_entry PUBLIC runtime_support)
if(CROSSTALK_FUZZ)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_entry -fsanitize=fuzzer)
endif()

# The system tests preload these into ranks, so the program itself needs no test hooks.
add_library(faults MODULE support/faults.cpp)
target_link_libraries(faults PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
add_library(fake_ethtool MODULE support/fake_ethtool.cpp)
target_link_libraries(fake_ethtool PRIVATE ${CMAKE_DL_LIBS})
add_library(allocation_gaps MODULE support/allocation_gaps.cpp)
add_library(stuck_calls MODULE support/stuck_calls.cpp)
add_library(jumping_clock MODULE support/jumping_clock.cpp)
add_library(slow_polling MODULE support/slow_polling.cpp)

add_executable(plain_mpi support/plain_mpi.cpp)
target_link_libraries(plain_mpi PRIVATE MPI::MPI_CXX)

if(CROSSTALK_HAS_VERBS)
  add_library(verbs_quirks MODULE support/verbs_quirks.cpp)
  target_link_libraries(verbs_quirks PRIVATE PkgConfig::verbs ${CMAKE_DL_LIBS})
  add_executable(verbs_misuse support/verbs_misuse.cpp)
  target_link_libraries(verbs_misuse PRIVATE PkgConfig::verbs)
  add_executable(dlopen_client support/dlopen_client.cpp)
  target_include_directories(dlopen_client SYSTEM PRIVATE ${verbs_INCLUDE_DIRS})
  target_link_libraries(dlopen_client PRIVATE ${CMAKE_DL_LIBS})
endif()

if(CROSSTALK_HAS_NCCL)
  add_subdirectory(gpu_double)
endif()

add_subdirectory(speed)
