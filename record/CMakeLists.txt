pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
crosstalk_folder(record USES core PRIVATE HDF5::HDF5 PkgConfig::deflate)
