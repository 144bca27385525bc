/* A library that the flags load before the plugin. In another version of LLVM the plugin fails to
 * load, with an error about an undefined mangled name; this library reports the version mismatch
 * first. It uses no C++ symbol, so it loads in any version. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The library's name has the form libLLVM-14.so.1 up to version 17, and then libLLVM.so.18.1. */
static int parse_library_version(struct dl_phdr_info *library, size_t, void *version)
{
    const char *name = strrchr(library->dlpi_name, '/');
    if (!name || strncmp(name, "/libLLVM", strlen("/libLLVM")) != 0)
        return 0;
    name += strlen("/libLLVM");
    *(unsigned *)version = (unsigned)strtoul(name + strspn(name, "-.so"), nullptr, 10);
    return *(unsigned *)version != 0;
}

[[gnu::constructor]] static void check_version(void)
{
    unsigned version = 0, minor = 0, patch = 0;
    void (*get_version)(unsigned *, unsigned *, unsigned *) = nullptr;
    *(void **)&get_version = dlsym(RTLD_DEFAULT, "LLVMGetVersion"); /* since 16 */
    if (get_version)
        get_version(&version, &minor, &patch);
    else
        dl_iterate_phdr(parse_library_version, &version);
    if (version == 0 || version == TP_LLVM_VERSION)
        return;
    fprintf(stderr,
            "thinprof: error: these flags are for LLVM %d, but this compiler or linker is version "
            "%u; use clang and lld %d, or name the compiler with 'thinprof flags --compiler'\n",
            TP_LLVM_VERSION, version, TP_LLVM_VERSION);
    _exit(1);
}
