# What is installed beside the command and its plugins, and the Debian package. Every installed
# file finds the others by a relative path, so the prefix can be moved.
include(CMakePackageConfigHelpers)

# The library and its public headers, which docs/library.md describes.
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/thinprof)
set(public_headers
    io/base/arena.h io/base/count.h io/base/error.h io/base/file.h io/base/span.h
    io/profile/profile_types.h io/index/build.h io/index/lookup.h io/index/samples.h
    summary/model/body.h summary/model/counts.h summary/model/match_result.h
    summary/model/options.h summary/model/summary.h summary/codec/codec.h
    summary/run/host.h summary/run/run.h summary/run/value_edits.h summary/match/baseline.h
    prelink/prelink.h postlink/postlink.h)
foreach(header ${public_headers})
  cmake_path(GET header PARENT_PATH directory)
  install(FILES ${PROJECT_SOURCE_DIR}/${header} DESTINATION ${include_dir}/${directory})
endforeach()
install(FILES thinprof.h DESTINATION ${include_dir})
install(FILES $<TARGET_FILE:thinprof_core> TYPE LIB RENAME libthinprof.a)

add_executable(toy example/toy.c)
target_include_directories(toy PRIVATE .)
target_link_libraries(toy PRIVATE thinprof_core)
set_target_properties(toy PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY .)

# pkg-config and CMake.
list(JOIN THINPROF_CORE_MODULES " " core_modules)
list(JOIN THINPROF_CORE_LIBRARIES " " core_libraries)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pkgconfig_to_prefix)
configure_file(thinprof.pc.in thinprof.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/thinprof.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/thinprof)
configure_package_config_file(thinprof-config.cmake.in thinprof-config.cmake
  INSTALL_DESTINATION ${cmake_dir} NO_SET_AND_CHECK_MACRO
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(thinprof-config-version.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(FILES thinprof-enable.cmake ${CMAKE_CURRENT_BINARY_DIR}/thinprof-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/thinprof-config-version.cmake DESTINATION ${cmake_dir})

# Documentation.
add_custom_command(OUTPUT thinprof.1 DEPENDS thinprof manual.sh VERBATIM
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:thinprof> thinprof.1)
add_custom_target(manual ALL DEPENDS thinprof.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/thinprof.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME thinprof)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
# The installed changelog is beside the pages that it links to.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/CHANGELOG.md)
file(READ ${PROJECT_SOURCE_DIR}/CHANGELOG.md changelog)
string(REPLACE "](docs/" "](" changelog "${changelog}")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/CHANGELOG.md "${changelog}")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/CHANGELOG.md TYPE DOC)
install(DIRECTORY example/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/library)
install(DIRECTORY ../example/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/synth
        PATTERN *.sh EXCLUDE)

# The Debian package.
list(TRANSFORM THINPROF_LLVM_VERSIONS PREPEND clang- OUTPUT_VARIABLE compilers)
list(TRANSFORM THINPROF_LLVM_VERSIONS PREPEND lld- OUTPUT_VARIABLE linkers)
list(TRANSFORM THINPROF_LLVM_VERSIONS PREPEND llvm- OUTPUT_VARIABLE utilities)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4) # loaded on demand, so dpkg-shlibdeps cannot see it
foreach(alternatives compilers linkers utilities)
  list(JOIN ${alternatives} " | " any)
  if(any)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${any}")
  endif()
endforeach()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "ccache, linux-perf, libiberty-dev, libmd-dev, libxxhash-dev, libzstd-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PACKAGE_CONTACT "The thinprof developers")
set(CPACK_PACKAGE_DESCRIPTION
    "thinprof takes the place of LLVM's sample loader in clang and lld.")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
include(CPack)
