crosstalk_folder(accept USES core patterns topology placement model plan record probing bench analysis
                 PRIVATE MPI::MPI_CXX nlohmann_json::nlohmann_json)
