cmake_minimum_required(VERSION 3.20)
project(glasstree VERSION 0.2.0 LANGUAGES C DESCRIPTION "Policies that people can read")

option(GLASSTREE_TESTS "Build the C tests and the benchmark programs" OFF)
option(GLASSTREE_WERROR "Treat warnings as errors" OFF)
set(GLASSTREE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# Without contraction, double-precision inference agrees with Python on every CPU.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers
                    -ffp-contract=off -fno-math-errno -fno-trapping-math)
add_compile_definitions(_GNU_SOURCE)
if(GLASSTREE_WERROR)
  add_compile_options(-Werror)
endif()
if(GLASSTREE_SANITIZE)
  add_compile_options(-fsanitize=${GLASSTREE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GLASSTREE_SANITIZE})
endif()

# What the library's own sources, and the tests of them, compile with.
add_library(internals INTERFACE)
target_include_directories(internals INTERFACE include agent .)
target_compile_definitions(internals INTERFACE GT_VERSION="${PROJECT_VERSION}")
target_link_libraries(internals INTERFACE ${GLASSTREE_LIBRARIES})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS agent/*.c bridge/*.c envs/*.c system/*.c)
# These are compiled once for each instruction set: see agent/base/instruction_set.h.
set(kernel_pattern "(kernel|/envs/tasks/[a-z_]+)\\.c$")
set(kernel_sources ${sources})
list(FILTER kernel_sources INCLUDE REGEX ${kernel_pattern})
list(FILTER sources EXCLUDE REGEX ${kernel_pattern})
# Only what learns or approximates may fuse multiplications and additions.
set_source_files_properties(agent/tree/kernel.c agent/tree/matrix_kernel.c envs/tasks/lunar_lander.c
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
add_library(objects OBJECT ${sources})
target_link_libraries(objects PRIVATE internals)
set(objects $<TARGET_OBJECTS:objects>)

function(add_kernel name)
  add_library(kernel_${name} OBJECT ${kernel_sources})
  target_link_libraries(kernel_${name} PRIVATE internals)
  target_compile_definitions(kernel_${name} PRIVATE GT_KERNEL=${name})
  target_compile_options(kernel_${name} PRIVATE ${ARGN})
  set(objects ${objects} $<TARGET_OBJECTS:kernel_${name}> PARENT_SCOPE)
endfunction()
add_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernel(avx2 -mavx2 -mfma)
  add_kernel(avx512 -mavx512f -mavx512dq -mavx2 -mfma)
  target_compile_definitions(objects PRIVATE GT_X86_KERNELS)
endif()

add_library(glasstree SHARED ${objects})
add_library(glasstree::glasstree ALIAS glasstree)
target_include_directories(glasstree PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(glasstree PRIVATE ${GLASSTREE_LIBRARIES})
set_target_properties(glasstree PROPERTIES VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})

# The command carries the library inside it, and sees only its public headers.
add_library(archive STATIC ${objects})
target_include_directories(archive PUBLIC include)
target_link_libraries(archive PRIVATE ${GLASSTREE_LIBRARIES})
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(cli ${cli_sources})
target_link_libraries(cli PRIVATE archive)
set_target_properties(cli PROPERTIES OUTPUT_NAME glasstree)

include(cmake/Declarations.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
if(GLASSTREE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
