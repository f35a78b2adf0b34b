crosstalk_folder(cli USES core patterns topology placement model plan record probing steer bench analysis accept
                 watch lab PRIVATE CLI11::CLI11)
get_property(built_in GLOBAL PROPERTY crosstalk_built_in)
string(TOLOWER "mpi;tcp;${built_in}" built_in)
list(JOIN built_in " " built_in)
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_DEFINITIONS
                            "CROSSTALK_VERSION=\"${PROJECT_VERSION}\";CROSSTALK_BUILT_IN=\"${built_in}\"")

add_executable(crosstalk main.cpp)
target_link_libraries(crosstalk PRIVATE crosstalk_cli)
set_target_properties(crosstalk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(TARGET crosstalk-verbs)
  add_dependencies(crosstalk crosstalk-verbs crosstalk-steer)
endif()
