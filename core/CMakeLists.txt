crosstalk_folder(core PRIVATE Threads::Threads)
target_link_libraries(crosstalk_core PUBLIC fmt::fmt)
