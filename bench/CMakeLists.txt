crosstalk_folder(bench USES core patterns placement plan record PRIVATE MPI::MPI_CXX Threads::Threads)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
target_link_libraries(crosstalk_bench PRIVATE PkgConfig::mnl)
target_compile_definitions(crosstalk_bench PRIVATE CROSSTALK_VERSION="${PROJECT_VERSION}")
