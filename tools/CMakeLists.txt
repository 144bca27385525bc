pkg_check_modules(COMMAND REQUIRED IMPORTED_TARGET jansson hiredis libelf libdw)
find_package(zydis 4 REQUIRED)
pkg_check_modules(CURL REQUIRED libcurl>=7.87) # only its headers: io/cache/http.c loads it

file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/interface/*.c plugin/session/*.c)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS command/*.c ${PROJECT_SOURCE_DIR}/io/cache/*.c)
list(FILTER command_sources EXCLUDE REGEX "/cli/main\\.c$|/shadow_program/[^/]*$")

# clang's option table is valid C but for the types of its string tables.
find_file(THINPROF_CLANG_OPTIONS clang/Options/Options.inc HINTS /usr/lib/llvm-22/include REQUIRED
          DOC "The option table in clang's development package, libclang-22-dev on Debian")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${THINPROF_CLANG_OPTIONS})
file(READ ${THINPROF_CLANG_OPTIONS} clang_options)
string(REPLACE "llvm::StringTable::Offset" "unsigned" clang_options "${clang_options}")
string(REPLACE "constexpr llvm::StringTable" "const char *const" clang_options "${clang_options}")
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(WRITE ${generated_dir}/clang_options.new "${clang_options}")
file(COPY_FILE ${generated_dir}/clang_options.new ${generated_dir}/clang_options.inc
     ONLY_IF_DIFFERENT)

# Everything of the command but main(), so that tests can link it.
add_library(thinprof_tools STATIC ${command_sources} ${plugin_sources})
target_link_libraries(thinprof_tools PUBLIC thinprof_core PkgConfig::COMMAND Threads::Threads
                      Zydis::Zydis ${CMAKE_DL_LIBS})
target_include_directories(thinprof_tools SYSTEM PRIVATE ${CURL_INCLUDE_DIRS}
                           PUBLIC ${generated_dir})
target_compile_definitions(thinprof_tools PUBLIC TP_VERSION="${PROJECT_VERSION}")

add_executable(thinprof command/cli/main.c)
target_link_libraries(thinprof PRIVATE thinprof_tools)
install(TARGETS thinprof)

# The command's other name, as a linker; and the profile that `cc` shows to clang and ccache.
set(private_dir ${PROJECT_BINARY_DIR}/${THINPROF_PRIVATE_DIR})
file(MAKE_DIRECTORY ${private_dir})
file(CREATE_LINK ../../bin/thinprof ${private_dir}/thinprof-ld SYMBOLIC)
file(TOUCH ${private_dir}/empty.prof)
configure_file(command/backend/discard-summaries.lds ${private_dir} COPYONLY)
configure_file(command/launcher/rename-call-graph.lds ${private_dir} COPYONLY)
install(FILES ${private_dir}/discard-summaries.lds ${private_dir}/rename-call-graph.lds
              ${private_dir}/thinprof-ld ${private_dir}/empty.prof
        DESTINATION ${THINPROF_PRIVATE_DIR})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(command/record/x86_64/shadow_program)
endif()
if(THINPROF_PLUGIN)
  add_subdirectory(plugin/llvm)
endif()
