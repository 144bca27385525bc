# The shadow program has no C library, thread pointer or vector registers of its own. So it takes no
# flags from the user, the packager or the sanitizers, many of which need one of those.
set(CMAKE_C_FLAGS "")
set(CMAKE_EXE_LINKER_FLAGS "")
set_directory_properties(PROPERTIES LINK_OPTIONS "")

add_executable(thinprof-shadow main.c pages.c system.c)
target_compile_options(thinprof-shadow PRIVATE -O2 -ffreestanding -fvisibility=hidden
                       -mgeneral-regs-only -fno-sanitize=all -fno-stack-protector
                       -fcf-protection=none -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE)
set(linker_script ${CMAKE_CURRENT_SOURCE_DIR}/program.lds)
target_link_options(thinprof-shadow PRIVATE -nostdlib -static "LINKER:-T,${linker_script}"
                    LINKER:--build-id LINKER:-z,noexecstack)
set_target_properties(thinprof-shadow PROPERTIES LINK_DEPENDS ${linker_script}
                      INTERPROCEDURAL_OPTIMIZATION OFF RUNTIME_OUTPUT_DIRECTORY ${private_dir})
add_dependencies(thinprof_tools thinprof-shadow)
install(TARGETS thinprof-shadow DESTINATION ${THINPROF_PRIVATE_DIR})
