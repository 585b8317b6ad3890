# What is installed beside the binary and the injection libraries, and the archive and .deb that CPack makes.

include(CMakePackageConfigHelpers)

# Installs what `coalcheck generate WHAT` prints as PATH, below the data folder. It is printed while installing,
# so that a build of the command alone, as scripts/run makes, can be installed.
function(coalcheck_install_generated what path)
  set(file "${PROJECT_BINARY_DIR}/share/${path}")
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/${folder}")
  install(CODE "execute_process(COMMAND [[$<TARGET_FILE:coalcheck>]] generate ${what} OUTPUT_FILE [[${file}]]
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}")
endfunction()

coalcheck_install_generated(man man/man1/coalcheck.1)
coalcheck_install_generated(bash bash-completion/completions/coalcheck)
coalcheck_install_generated(zsh zsh/site-functions/_coalcheck)
coalcheck_install_generated(fish fish/vendor_completions.d/coalcheck.fish)

# find_package(coalcheck) gives the header as coalcheck::header, and the command as coalcheck::command.
set(config_folder "${CMAKE_INSTALL_DATADIR}/cmake/coalcheck")
configure_package_config_file(cmake/coalcheck-config.cmake.in coalcheck-config.cmake
                              INSTALL_DESTINATION "${config_folder}"
                              PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(coalcheck-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/coalcheck-config.cmake" "${PROJECT_BINARY_DIR}/coalcheck-config-version.cmake"
        DESTINATION "${config_folder}")
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/docs")
install(FILES README.md LICENSE TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The coalcheck authors")
set(CPACK_PACKAGE_FILE_NAME "coalcheck-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION "Needs CUDA Toolkit ${CUDAToolkit_VERSION_MAJOR}, which it finds at run time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
