cmake_minimum_required(VERSION 4.4)
project(thinprof VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Two-phase sample-profile annotator for LLVM ThinLTO")

foreach(compiler CMAKE_C_COMPILER CMAKE_CXX_COMPILER)
  if(NOT (${compiler}_ID STREQUAL GNU AND ${compiler}_VERSION VERSION_GREATER_EQUAL 16) AND
     NOT (${compiler}_ID STREQUAL Clang AND ${compiler}_VERSION VERSION_GREATER_EQUAL 22))
    message(FATAL_ERROR "${${compiler}} is version ${${compiler}_VERSION}; configure again with "
                        "--fresh, and with GCC 16 or clang 22 as ${compiler}")
  endif()
endforeach()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(THINPROF_SANITIZE "" CACHE STRING "Sanitizers for the C code, such as address,undefined")
option(THINPROF_PLUGIN "Build the parts that need LLVM" ON)
option(THINPROF_TESTS "Build the tests" ON)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
set(THINPROF_CORE_MODULES libzstd libxxhash zlib libmd)
set(THINPROF_CORE_LIBRARIES -liberty -lm) # these have no pkg-config file
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET ${THINPROF_CORE_MODULES})

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE -O2) # assertions stay on

# The build tree is laid out like an installed one, so the command finds its plugin in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(THINPROF_PRIVATE_DIR lib/thinprof)
set(CMAKE_INSTALL_BINDIR bin)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would make inferred counts depend on the processor.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra
  "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wshadow;-Wconversion;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla;-Wformat=2>")
add_link_options(LINKER:--build-id) # cache keys hold it, and not every compiler asks for one
if(THINPROF_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C>:-DTP_SANITIZE;-O1;-g1;-fsanitize=${THINPROF_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${THINPROF_SANITIZE})
endif()

# The core: everything that decides. It links neither LLVM nor a network library.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     io/*.[ch] summary/*.[ch] prelink/*.[ch] postlink/*.[ch])
list(FILTER core_sources EXCLUDE REGEX "/io/cache/[^/]*$")
set(producer_script ${PROJECT_SOURCE_DIR}/summary/model/producer_version.cmake)
add_custom_command(OUTPUT producer_version.c DEPENDS ${core_sources} ${producer_script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} "-DSOURCES=${core_sources}"
          -DOUTPUT=producer_version.c -P ${producer_script})
add_library(thinprof_core STATIC ${core_sources} producer_version.c)
# Position-independent code would otherwise not inline a file's exported functions.
target_compile_options(thinprof_core PRIVATE -fno-semantic-interposition)
target_link_libraries(thinprof_core PUBLIC PkgConfig::CORE ${THINPROF_CORE_LIBRARIES})

add_subdirectory(tools)
add_subdirectory(tools/package)
if(THINPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
