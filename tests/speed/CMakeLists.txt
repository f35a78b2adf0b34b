# What scripts/benchmark runs beside the program. None of it is a test.
find_package(benchmark REQUIRED)
add_executable(hot_paths bench_benchmark.cpp offline_benchmark.cpp)
target_link_libraries(hot_paths PRIVATE runtime_support benchmark::benchmark benchmark::benchmark_main)

add_executable(simulate_record simulate_record.cpp)
target_link_libraries(simulate_record PRIVATE test_support)

add_executable(accept_campaign accept_campaign.cpp)
target_link_libraries(accept_campaign PRIVATE test_support)

add_executable(simulate_watch simulate_watch.cpp)
target_link_libraries(simulate_watch PRIVATE test_support)

add_executable(at_scale at_scale.cpp)
target_link_libraries(at_scale PRIVATE test_support)

add_executable(bare_pingpong bare_pingpong.cpp)
target_link_libraries(bare_pingpong PRIVATE MPI::MPI_CXX)

if(CROSSTALK_HAS_VERBS)
  add_executable(verbs_cost verbs_cost.cpp instant_nic.cpp)
  target_link_libraries(verbs_cost PRIVATE crosstalk_bench MPI::MPI_CXX benchmark::benchmark)
endif()
