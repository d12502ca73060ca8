include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/glasstree)
install(TARGETS cli)
install(TARGETS glasstree EXPORT glasstree)
install(DIRECTORY include/glasstree TYPE INCLUDE)
install(FILES cmake/completion.bash RENAME glasstree
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(EXPORT glasstree FILE glasstree-config.cmake NAMESPACE glasstree::
        DESTINATION ${package_folder})
write_basic_package_version_file(glasstree-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/glasstree-config-version.cmake DESTINATION ${package_folder})

# The pkg-config file finds the headers from its own place, so any install prefix works.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/glasstree.pc.in glasstree.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/glasstree.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
