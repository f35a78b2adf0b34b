find_package(Iconv REQUIRED)
crosstalk_folder(core PRIVATE Threads::Threads Iconv::Iconv)
target_link_libraries(crosstalk_core PUBLIC fmt::fmt)
