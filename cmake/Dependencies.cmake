find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "glasstree needs pkg-config to find its libraries. On Debian or Ubuntu, run: "
                      "sudo apt-get install pkg-config")
endif()

# Finds the first of the pkg-config names that follow, as the target PkgConfig::<name>, or else notes
# its packages for Debian, Fedora and conda-forge.
macro(find_library_or_note name debian fedora conda)
  pkg_search_module(${name} IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT ${name}_FOUND)
    string(APPEND missing " ${name}")
    string(APPEND missing_debian " ${debian}")
    string(APPEND missing_fedora " ${fedora}")
    string(APPEND missing_conda " ${conda}")
  endif()
endmacro()

find_library_or_note(zeromq libzmq3-dev zeromq-devel zeromq libzmq)
find_library_or_note(msgpack libmsgpack-dev msgpack-devel msgpack-c msgpack-c msgpack)
find_library_or_note(jansson libjansson-dev jansson-devel jansson jansson)
find_library_or_note(utf8proc libutf8proc-dev utf8proc-devel libutf8proc libutf8proc)
if(GLASSTREE_TESTS)
  find_library_or_note(cmocka libcmocka-dev libcmocka-devel cmocka cmocka)
endif()
if(missing)
  message(FATAL_ERROR "glasstree needs these libraries to build:${missing}. Get them with one of\n"
                      "  sudo apt-get install${missing_debian}\n"
                      "  sudo dnf install${missing_fedora}\n"
                      "  conda install -c conda-forge${missing_conda}\n")
endif()
# Its pkg-config file defines UTF8PROC_EXPORTS, which is meant for building utf8proc itself.
set_property(TARGET PkgConfig::utf8proc PROPERTY INTERFACE_COMPILE_OPTIONS "")
set(GLASSTREE_LIBRARIES PkgConfig::zeromq PkgConfig::msgpack PkgConfig::jansson
                        PkgConfig::utf8proc Threads::Threads m)
