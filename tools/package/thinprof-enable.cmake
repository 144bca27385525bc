# thinprof_enable(TARGET... [PROFILE FILE] [SUMMARIES DIR] [BASELINE DIR|cache:NAME]
#                 [CACHE DIR|URL] [OPTIONS ARGUMENT...])
#
# Builds the targets with thinprof, by putting `thinprof cc` in front of their compiler and linker
# launchers. PROFILE and BASELINE are relative to the current source directory,
# SUMMARIES and CACHE to the current binary directory. OPTIONS go to `thinprof cc` unchanged.
cmake_policy(VERSION 4.4)

function(thinprof_enable)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PROFILE;SUMMARIES;BASELINE;CACHE" OPTIONS)
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "thinprof_enable() needs Ninja or Makefiles")
  elseif(NOT arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "thinprof_enable() needs a target, and a value after each keyword")
  endif()

  get_target_property(launcher thinprof::command IMPORTED_LOCATION)
  list(APPEND launcher cc)
  foreach(keyword PROFILE BASELINE SUMMARIES CACHE)
    if("${arg_${keyword}}" STREQUAL "")
      continue()
    endif()
    set(base_directory "${CMAKE_CURRENT_BINARY_DIR}")
    if(keyword MATCHES "PROFILE|BASELINE")
      set(base_directory "${CMAKE_CURRENT_SOURCE_DIR}")
    endif()
    if(NOT arg_${keyword} MATCHES "^cache:|://")
      cmake_path(ABSOLUTE_PATH arg_${keyword} BASE_DIRECTORY "${base_directory}" NORMALIZE)
    endif()
    string(TOLOWER ${keyword} option)
    list(APPEND launcher --${option} "${arg_${keyword}}")
  endforeach()
  list(APPEND launcher ${arg_OPTIONS} --)

  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    _thinprof_prepend_launcher(${target} "${launcher}")
    if(NOT "${arg_PROFILE}" STREQUAL "")
      set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${arg_PROFILE}")
    endif()
    # A program that links these objects without thinprof then gets lld's error, which says so.
    # An installed library must not choose its users' linker.
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY")
      target_link_options(${target} INTERFACE "$<BUILD_INTERFACE:-flto=thin;-fuse-ld=lld>")
    endif()
  endforeach()
endfunction()

function(_thinprof_prepend_launcher target launcher)
  get_target_property(enabled ${target} THINPROF_ENABLED)
  if(enabled)
    message(FATAL_ERROR "thinprof_enable() was called twice for ${target}")
  endif()
  set_property(TARGET ${target} PROPERTY THINPROF_ENABLED TRUE)
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_LOADED AND NOT CMAKE_${language}_COMPILER_ID STREQUAL Clang)
      message(FATAL_ERROR "thinprof needs clang, not ${CMAKE_${language}_COMPILER}; "
                          "set CMAKE_${language}_COMPILER")
    endif()
    foreach(step COMPILER LINKER)
      get_property(existing_launcher TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER)
      set_property(TARGET ${target} PROPERTY ${language}_${step}_LAUNCHER ${launcher}
                   ${existing_launcher})
    endforeach()
  endforeach()
endfunction()
