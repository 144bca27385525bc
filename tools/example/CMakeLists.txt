# An ordinary project, which knows nothing of thinprof. docs/build-systems.md sets its launchers.
cmake_minimum_required(VERSION 4.4)
project(synth C)
add_executable(synth limit.c main.c mixer.c waves.c)
