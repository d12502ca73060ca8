# What pip installs: bin/glasstree, and in lib/glasstree the library with those that both need.
# The command stays a native program, so the libraries cannot lie in the Python package, whose
# folder depends on Python's version.
set(folder ${SKBUILD_DATA_DIR}/lib/glasstree)
set_target_properties(cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/glasstree")
set_target_properties(glasstree PROPERTIES INSTALL_RPATH "$ORIGIN")
set_property(TARGET glasstree PROPERTY VERSION)
set_property(TARGET glasstree PROPERTY SOVERSION)
# Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
target_link_options(cli PRIVATE LINKER:--disable-new-dtags)
target_link_options(glasstree PRIVATE LINKER:--disable-new-dtags)

install(TARGETS cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS glasstree DESTINATION ${folder})
install(FILES ${PROJECT_BINARY_DIR}/glasstree.cdef DESTINATION ${folder})
install(FILES cmake/completion.bash RENAME glasstree
        DESTINATION ${SKBUILD_DATA_DIR}/share/bash-completion/completions)
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(CODE "set(library \"$<TARGET_FILE:glasstree>\")\nset(folder \"${folder}\")")
  install(SCRIPT cmake/Bundle.cmake)
endif()
