set(THINPROF_LLVM_VERSIONS 22 CACHE STRING "The LLVM major versions to build a plugin for")
# Parsing LLVM's headers is most of each file's compile time.
option(THINPROF_UNITY_BRIDGE "Compile the plugin's C++ files as one translation unit" ON)

file(GLOB bridge_sources CONFIGURE_DEPENDS *.cpp)
add_library(thinprof_session OBJECT ${plugin_sources})
target_link_libraries(thinprof_session PUBLIC thinprof_core)
target_compile_definitions(thinprof_session PRIVATE TP_VERSION="${PROJECT_VERSION}")

foreach(version ${THINPROF_LLVM_VERSIONS})
  find_program(LLVM_CONFIG_${version} llvm-config-${version} REQUIRED)
  execute_process(COMMAND ${LLVM_CONFIG_${version}} --includedir OUTPUT_VARIABLE llvm_include
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

  # LLVM's symbols come from the compiler or linker that loads the plugin.
  set(plugin thinprof-llvm${version})
  add_library(${plugin} MODULE ${bridge_sources})
  target_include_directories(${plugin} SYSTEM PRIVATE ${llvm_include})
  target_compile_options(${plugin} PRIVATE -O2 -fno-exceptions -fvisibility=hidden)
  # block_layout.cpp replaces the ids that LLVM gave to the blocks, which setBBID() asserts against.
  target_compile_definitions(${plugin} PRIVATE TP_VERSION="${PROJECT_VERSION}" NDEBUG)
  target_link_libraries(${plugin} PRIVATE thinprof_session)
  # Binding calls within the plugin at link time saves symbol lookups in every compile.
  target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
  set_target_properties(${plugin} PROPERTIES PREFIX ""
                        UNITY_BUILD ${THINPROF_UNITY_BRIDGE} UNITY_BUILD_BATCH_SIZE 0
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${THINPROF_PRIVATE_DIR})

  set(version_check thinprof-needs${version})
  add_library(${version_check} MODULE version_check/version_check.c)
  target_compile_definitions(${version_check} PRIVATE TP_LLVM_VERSION=${version})
  # It must load into any compiler, also one that lacks a sanitizer's runtime.
  set_target_properties(${version_check} PROPERTIES PREFIX "" LINK_OPTIONS "" COMPILE_OPTIONS "-Wall;-Wextra")
  add_dependencies(${plugin} ${version_check})

  execute_process(COMMAND ${LLVM_CONFIG_${version}} --link-shared --libfiles
                  OUTPUT_VARIABLE llvm_library OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(backend thinprof-backend-llvm${version})
  add_executable(${backend} backend/main.cpp backend/import_digest.cpp)
  target_include_directories(${backend} SYSTEM PRIVATE ${llvm_include})
  target_compile_options(${backend} PRIVATE -O1 -fno-exceptions)
  target_link_libraries(${backend} PRIVATE ${llvm_library} ${CMAKE_DL_LIBS} Threads::Threads)

  if(version GREATER_EQUAL 22)
    execute_process(COMMAND ${LLVM_CONFIG_${version}} --libdir OUTPUT_VARIABLE llvm_libdir
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(linker_plugin thinprof${version}-LLVMgold)
    add_library(${linker_plugin} MODULE linker/plugin.cpp linker/distributed_backend.cpp)
    target_include_directories(${linker_plugin} SYSTEM PRIVATE ${llvm_include})
    target_compile_options(${linker_plugin} PRIVATE -O1 -fno-exceptions)
    target_compile_definitions(${linker_plugin} PRIVATE
                               TP_GOLD_PLUGIN_PATH="${llvm_libdir}/LLVMgold.so")
    target_link_libraries(${linker_plugin} PRIVATE ${llvm_library} ${CMAKE_DL_LIBS})
    set_target_properties(${linker_plugin} PROPERTIES PREFIX ""
                          INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON
                          LIBRARY_OUTPUT_DIRECTORY ${private_dir})
    install(TARGETS ${linker_plugin} DESTINATION ${THINPROF_PRIVATE_DIR})
  endif()

  if(version LESS 20) # its headers include <ciso646>, which C++20 removed
    set_property(TARGET ${plugin} ${backend} APPEND PROPERTY COMPILE_OPTIONS -Wno-cpp)
  endif()

  # CMake pads a run path that it will rewrite with empty entries, which mean the working directory.
  set_target_properties(${version_check} ${backend} PROPERTIES
                        INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON
                        LIBRARY_OUTPUT_DIRECTORY ${private_dir}
                        RUNTIME_OUTPUT_DIRECTORY ${private_dir})
  install(TARGETS ${plugin} ${version_check} ${backend} DESTINATION ${THINPROF_PRIVATE_DIR})
endforeach()
