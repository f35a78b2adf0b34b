# Without Graphviz's parser, everything but PTM's topology.dot is read.
pkg_check_modules(cgraph IMPORTED_TARGET libcgraph)
crosstalk_optional(GRAPHVIZ "Graphviz" cgraph_FOUND)
pkg_check_modules(yaml IMPORTED_TARGET yaml-cpp)
crosstalk_optional(YAML "yaml-cpp" yaml_FOUND)

crosstalk_folder(topology USES core LAYERS . tracing generators formats
                 PRECOMPILE <nlohmann/json.hpp>
                 PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
if(CROSSTALK_HAS_GRAPHVIZ)
  target_link_libraries(crosstalk_topology PRIVATE PkgConfig::cgraph)
  set_source_files_properties(formats/dot.cpp PROPERTIES COMPILE_DEFINITIONS CROSSTALK_HAS_GRAPHVIZ)
endif()
if(CROSSTALK_HAS_YAML)
  target_link_libraries(crosstalk_topology PRIVATE PkgConfig::yaml)
  set_source_files_properties(formats/slurm_yaml.cpp PROPERTIES COMPILE_DEFINITIONS CROSSTALK_HAS_YAML)
endif()
