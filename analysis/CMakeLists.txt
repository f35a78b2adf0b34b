find_package(Protobuf QUIET)
crosstalk_optional(PROTOBUF "protobuf" Protobuf_FOUND AND Protobuf_PROTOC_EXECUTABLE)
set(left_out "")
if(NOT CROSSTALK_HAS_PROTOBUF)
  set(left_out simulation/chakra_trace.cpp)
endif()

crosstalk_folder(analysis USES core patterns topology placement model plan record WITHOUT ${left_out}
                 PRECOMPILE <nlohmann/json.hpp> <plan/forecast.hpp> <record/reader.hpp>
                 LAYERS stats render import fabric reports compare simulation
                 PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(simulation/astra_sim.cpp PROPERTIES
                            COMPILE_DEFINITIONS CROSSTALK_HAS_PROTOBUF=${CROSSTALK_HAS_PROTOBUF})

if(CROSSTALK_HAS_PROTOBUF)
  # Made while configuring, so that the linter finds it without a build.
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/simulation/chakra.proto)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  file(MAKE_DIRECTORY ${generated})
  if(${schema} IS_NEWER_THAN ${generated}/chakra.pb.cc)
    execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} -I ${CMAKE_CURRENT_SOURCE_DIR}/simulation
                            --cpp_out=${generated} ${schema} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  add_library(crosstalk_chakra STATIC ${generated}/chakra.pb.cc)
  target_compile_options(crosstalk_chakra PRIVATE -w)
  target_include_directories(crosstalk_chakra SYSTEM PUBLIC ${generated})
  target_link_libraries(crosstalk_chakra PUBLIC protobuf::libprotobuf-lite)
  target_link_libraries(crosstalk_analysis PRIVATE crosstalk_chakra)
endif()
