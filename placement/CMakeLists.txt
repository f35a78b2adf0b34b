crosstalk_folder(placement USES core patterns)

find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
target_include_directories(crosstalk_placement SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
target_link_libraries(crosstalk_placement PRIVATE ${METIS_LIBRARY})
