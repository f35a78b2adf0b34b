# Without Graphviz's parser, everything but PTM's topology.dot is read.
pkg_check_modules(cgraph IMPORTED_TARGET libcgraph)
crosstalk_optional(GRAPHVIZ "Graphviz" cgraph_FOUND)
find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)

crosstalk_folder(placement USES core patterns
                 PRIVATE ${METIS_LIBRARY} nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
target_include_directories(crosstalk_placement SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
if(CROSSTALK_HAS_GRAPHVIZ)
  target_link_libraries(crosstalk_placement PRIVATE PkgConfig::cgraph)
  set_source_files_properties(formats/dot.cpp PROPERTIES COMPILE_DEFINITIONS CROSSTALK_HAS_GRAPHVIZ)
endif()
