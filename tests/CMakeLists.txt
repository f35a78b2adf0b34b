find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests ${unit_tests})
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE crosstalk_cli GTest::gmock GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE
                           CROSSTALK_SAMPLES="${PROJECT_SOURCE_DIR}/../shared/samples")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

# The system tests preload this into ranks, so the program itself needs no test hooks.
add_library(faults MODULE support/faults.cpp)
target_link_libraries(faults PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
add_library(fake_ethtool MODULE support/fake_ethtool.cpp)
target_link_libraries(fake_ethtool PRIVATE ${CMAKE_DL_LIBS})

add_executable(plain_mpi support/plain_mpi.cpp)
target_link_libraries(plain_mpi PRIVATE MPI::MPI_CXX)
