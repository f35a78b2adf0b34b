crosstalk_folder(core)
target_link_libraries(crosstalk_core PUBLIC fmt::fmt)
