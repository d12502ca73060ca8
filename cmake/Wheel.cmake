# What pip installs: bin/glasstree, and in lib/glasstree the library that it and Python both load.
# The command stays a native program, so the library cannot lie in the Python package, whose folder
# depends on Python's version. The command is data, as auditwheel would wrap a script in Python.
set(folder ${SKBUILD_DATA_DIR}/lib/glasstree)
set_property(TARGET cli PROPERTY LINK_LIBRARIES glasstree m)
set_target_properties(archive PROPERTIES EXCLUDE_FROM_ALL ON)
set_target_properties(cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/glasstree")
set_property(TARGET glasstree PROPERTY VERSION)
set_property(TARGET glasstree PROPERTY SOVERSION)
# Libraries outside the system's folders, such as conda's, are loaded from where they were found.
set_target_properties(glasstree PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which may hold another libglasstree.so.
target_link_options(cli PRIVATE LINKER:--disable-new-dtags)

install(TARGETS cli DESTINATION ${SKBUILD_DATA_DIR}/bin)
install(TARGETS glasstree DESTINATION ${folder})
install(FILES ${PROJECT_BINARY_DIR}/glasstree.cdef DESTINATION ${folder})
install(FILES cmake/completion.bash RENAME glasstree
        DESTINATION ${SKBUILD_DATA_DIR}/share/bash-completion/completions)
