pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC thinprof_tools PkgConfig::CMOCKA)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Makes PREFIX_NAME of each DIRECTORY/NAME.c, and lists them in `names`.
function(add_programs prefix directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.c)
  set(names)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${prefix}_${name} ${source})
    target_link_libraries(${prefix}_${name} PRIVATE test_support)
    list(APPEND names ${name})
  endforeach()
  return(PROPAGATE names)
endfunction()

# Each unit/NAME.c is a cmocka program.
add_programs(unit unit)
foreach(name ${names})
  add_test(NAME unit/${name} COMMAND unit_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# Each fuzz/NAME.c is a libFuzzer target, and its test replays fuzz/corpus/NAME/.
add_library(fuzz_replay OBJECT fuzz/main/replay.c)
add_programs(fuzz fuzz)
foreach(name ${names})
  if(THINPROF_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
  endif()
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  file(GLOB corpus CONFIGURE_DEPENDS fuzz/corpus/${name}/*)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${corpus})
endforeach()

# Each drivers/NAME.c is a program for the end-to-end tests.
add_programs(driver drivers)

# A sanitizer's report must not pass for an expected failure, nor be lost when lld exits abruptly.
set(environment "THINPROF=$<TARGET_FILE:thinprof>" ASAN_OPTIONS=exitcode=134
    UBSAN_OPTIONS=exitcode=134:print_stacktrace=1 TSAN_OPTIONS=exitcode=134:halt_on_error=1)
function(add_script name script llvm_version)
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT "${environment};LLVM_VERSION=${llvm_version}")
endfunction()

# Each e2e/**/NAME.test.sh drives the real tools of the first LLVM version, and those that check the
# bridge run with the other versions too. Status 77 means skipped.
set(other_versions ${THINPROF_LLVM_VERSIONS})
list(POP_FRONT other_versions first_version)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} e2e/*.test.sh)
foreach(script ${scripts})
  string(REPLACE .test.sh "" name ${script})
  add_script(${name} ${script} "${first_version}")
  if(name MATCHES "^e2e/(annotate/|stress/versions)")
    foreach(version ${other_versions})
      add_script(${name}/llvm${version} ${script} ${version})
    endforeach()
  endif()
endforeach()

# The weight of a recorded window depends on time, which other tests would distort.
set_tests_properties(e2e/record/sampling PROPERTIES RUN_SERIAL ON)

# The build tree's bin/ comes first in the tests' PATH, so these stand in for LLVM's programs.
if(THINPROF_PLUGIN AND THINPROF_SANITIZE MATCHES "(a)ddress|(t)hread")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${CMAKE_MATCH_1}${CMAKE_MATCH_2}san.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ${LLVM_CONFIG_${first_version}} --bindir
                  OUTPUT_VARIABLE llvm_bin OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(program clang clang++ ld.lld opt)
    configure_file(support/preload.sh.in ${PROJECT_BINARY_DIR}/bin/${program} @ONLY)
  endforeach()
endif()
