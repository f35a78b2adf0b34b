crosstalk_folder(record USES core PRIVATE HDF5::HDF5)
