crosstalk_folder(steer USES core WITHOUT library/* LAYERS . library PRIVATE ${CMAKE_DL_LIBS})

if(CROSSTALK_HAS_VERBS)
  add_library(crosstalk-steer MODULE library/modify_qp.cpp)
  target_include_directories(crosstalk-steer PRIVATE ${PROJECT_BINARY_DIR}/include/steer)
  target_link_libraries(crosstalk-steer PRIVATE PkgConfig::verbs ${CMAKE_DL_LIBS})
  # Preloaded, the system's C++ library would hide a newer one that the program brings.
  target_compile_options(crosstalk-steer PRIVATE -fno-exceptions)
  # Under this name, it is what dlopen("libibverbs.so") returns. dlvsym then finds its one function
  # in it, and all others in the real library, which it depends on.
  target_link_options(crosstalk-steer PRIVATE LINKER:--as-needed LINKER:-soname,libibverbs.so
                      LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/library/versions.map)
  set_target_properties(crosstalk-steer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS crosstalk-steer DESTINATION ${own_libraries})
endif()
