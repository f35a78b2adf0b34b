set(left_out provider/*)
if(NOT CROSSTALK_HAS_VERBS)
  list(APPEND left_out roce/*)
endif()
crosstalk_folder(lab USES core topology WITHOUT ${left_out} LAYERS . roce provider launch)

target_compile_definitions(crosstalk_lab PRIVATE CROSSTALK_HAS_VERBS=${CROSSTALK_HAS_VERBS})

if(CROSSTALK_HAS_VERBS)
  target_include_directories(crosstalk_lab SYSTEM PUBLIC ${verbs_INCLUDE_DIRS})
  # It is loaded into any program, so it takes only headers from the rest.
  file(GLOB sources CONFIGURE_DEPENDS provider/*.cpp)
  add_library(crosstalk-verbs MODULE ${sources})
  crosstalk_compile_together(crosstalk-verbs ${sources})
  target_include_directories(crosstalk-verbs SYSTEM PRIVATE ${verbs_INCLUDE_DIRS})
  target_include_directories(crosstalk-verbs PRIVATE ${PROJECT_BINARY_DIR}/include/core
                                                     ${PROJECT_BINARY_DIR}/include/lab)
  set_target_properties(crosstalk-verbs PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS crosstalk-verbs DESTINATION ${own_libraries})
endif()
