cmake_minimum_required(VERSION 4.4)
project(toy LANGUAGES C)

find_package(thinprof REQUIRED COMPONENTS library)
add_executable(toy toy.c)
target_link_libraries(toy PRIVATE thinprof::library)
