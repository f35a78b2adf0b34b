crosstalk_folder(bench USES core patterns placement plan record PRIVATE MPI::MPI_CXX Threads::Threads)
target_compile_definitions(crosstalk_bench PRIVATE CROSSTALK_VERSION="${PROJECT_VERSION}")
