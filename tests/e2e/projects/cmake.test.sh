#!/usr/bin/env bash
# The recipe for a CMake project that knows nothing of thinprof.
source "$(dirname "$0")/recipe.sh"

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(app C)
add_library(voices STATIC limit.c mixer.c waves.c)
add_executable(app main.c)
target_link_libraries(app PRIVATE voices)
END
run_recipe CMake
assert_optimised out/app
