crosstalk_folder(cli USES core patterns placement plan record bench analysis accept lab
                 PRIVATE CLI11::CLI11)
target_compile_definitions(crosstalk_cli PRIVATE CROSSTALK_VERSION="${PROJECT_VERSION}")

add_executable(crosstalk main.cpp)
target_link_libraries(crosstalk PRIVATE crosstalk_cli)
set_target_properties(crosstalk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
