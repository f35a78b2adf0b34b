set(left_out "")
if(NOT CROSSTALK_HAS_PROTOBUF)
  set(left_out simulation/chakra_trace.cpp)
endif()

crosstalk_folder(analysis USES core patterns topology placement model plan record steer WITHOUT ${left_out}
                 PRECOMPILE <nlohmann/json.hpp> <plan/forecast.hpp> <record/reader.hpp>
                 LAYERS stats render import fabric reports compare simulation real_jobs
                 PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(simulation/astra_sim.cpp PROPERTIES
                            COMPILE_DEFINITIONS CROSSTALK_HAS_PROTOBUF=${CROSSTALK_HAS_PROTOBUF})

if(CROSSTALK_HAS_PROTOBUF)
  target_link_libraries(crosstalk_analysis PRIVATE crosstalk_chakra)
endif()
