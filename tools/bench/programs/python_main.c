/* usage: python LIBRARY_DIRECTORY SCRIPT [ARGUMENT...]
 * Runs CPython with a constant hash seed, and without reading the environment or writing files. */
#include <Python.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.use_hash_seed = 1;
    config.site_import = config.write_bytecode = 0;
    config.module_search_paths_set = 1;
    PyConfig_SetBytesArgv(&config, argc - 2, argv + 2);
    PyConfig_SetBytesString(&config, &config.run_filename, argv[2]);
    PyWideStringList_Append(&config.module_search_paths, Py_DecodeLocale(argv[1], NULL));
    /* Cached bytecode would make a run depend on earlier ones. */
    PyConfig_SetBytesString(&config, &config.pycache_prefix, "/dev/null");
    PyStatus status = Py_InitializeFromConfig(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
    return Py_RunMain();
}
