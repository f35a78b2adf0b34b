# The program describes itself, so these cannot fall behind its flags.
set(manual ${PROJECT_BINARY_DIR}/crosstalk.1)
set(completion ${PROJECT_BINARY_DIR}/crosstalk.bash)
add_custom_command(OUTPUT ${manual} ${completion} DEPENDS crosstalk
                   COMMAND crosstalk --man-page > ${manual}
                   COMMAND crosstalk --bash-completion > ${completion})
add_custom_target(manual ALL DEPENDS ${manual} ${completion})

# A site's MPI and HDF5 are seldom on the loader's own path.
set_target_properties(crosstalk PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS crosstalk)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME crosstalk)
install(FILES README.md ARCHITECTURE.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY packaging/slurm packaging/pollers packaging/kubernetes packaging/grafana
        DESTINATION ${CMAKE_INSTALL_DATADIR}/crosstalk USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs results TYPE DOC PATTERN *.h5 EXCLUDE)

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The Crosstalk project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI fabric benchmark and contention harness")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, iproute2, ibverbs-providers")
include(CPack)
