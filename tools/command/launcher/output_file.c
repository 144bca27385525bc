#include "tools/command/launcher/output_file.h"

#include "io/base/file.h"
#include "io/base/path.h"

#include <stdio.h>

bool tp_output_file_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || tp_path_is_same(path, "/dev/stdout");
}

enum tp_status tp_output_file_save(const char *path, struct tp_span bytes, struct tp_error *err)
{
    if (!tp_output_file_is_stdout(path))
        return tp_file_save(path, bytes, err);
    fwrite(bytes.data, 1, bytes.size, stdout);
    return TP_OK;
}
