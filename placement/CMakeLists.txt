find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)

crosstalk_folder(placement USES core patterns topology PRIVATE ${METIS_LIBRARY})
target_include_directories(crosstalk_placement SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
