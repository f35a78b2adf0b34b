find_package(Iconv REQUIRED)
crosstalk_folder(core PRIVATE Threads::Threads Iconv::Iconv)
target_link_libraries(crosstalk_core PUBLIC fmt::fmt)
target_include_directories(crosstalk_core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
