find_package(ZLIB REQUIRED)
set(left_out "")
if(NOT CROSSTALK_HAS_PROTOBUF)
  set(left_out traces/chakra.cpp)
endif()

crosstalk_folder(patterns USES core WITHOUT ${left_out} LAYERS . traces steps
                 PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_compile_definitions(crosstalk_patterns PRIVATE CROSSTALK_HAS_PROTOBUF=${CROSSTALK_HAS_PROTOBUF})

if(CROSSTALK_HAS_PROTOBUF)
  # Made while configuring, so that the linter finds it without a build.
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/traces/chakra.proto)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  file(MAKE_DIRECTORY ${generated})
  if(${schema} IS_NEWER_THAN ${generated}/chakra.pb.cc)
    execute_process(COMMAND ${Protobuf_PROTOC_EXECUTABLE} -I ${CMAKE_CURRENT_SOURCE_DIR}/traces
                            --cpp_out=${generated} ${schema} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  add_library(crosstalk_chakra STATIC ${generated}/chakra.pb.cc)
  target_compile_options(crosstalk_chakra PRIVATE -w)
  target_include_directories(crosstalk_chakra SYSTEM PUBLIC ${generated})
  target_link_libraries(crosstalk_chakra PUBLIC protobuf::libprotobuf-lite)
  target_link_libraries(crosstalk_patterns PRIVATE crosstalk_chakra)
endif()
