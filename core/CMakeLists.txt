find_package(Iconv REQUIRED)
crosstalk_folder(core PRIVATE Threads::Threads Iconv::Iconv)
target_link_libraries(crosstalk_core PUBLIC fmt::fmt)
target_include_directories(crosstalk_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})

file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/crosstalk)
target_compile_definitions(crosstalk_core PRIVATE CROSSTALK_LIBRARY_FOLDER="${from_program}")
