find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Finds the first of the pkg-config names that follow, as the target PkgConfig::<name>.
function(require_library name debian_package)
  pkg_search_module(${name} IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "glasstree needs the library ${ARGV2}. On Debian or Ubuntu, run: "
                        "sudo apt-get install ${debian_package}")
  endif()
endfunction()

require_library(zeromq libzmq3-dev libzmq)
require_library(msgpack libmsgpack-dev msgpack-c msgpack)
require_library(openblas libopenblas-dev openblas)
require_library(jansson libjansson-dev jansson)
set(GLASSTREE_LIBRARIES PkgConfig::zeromq PkgConfig::msgpack PkgConfig::openblas
                        PkgConfig::jansson Threads::Threads m)
