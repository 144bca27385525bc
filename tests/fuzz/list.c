/* A program's module list, and the same bytes as a symbol name, which must become valid JSON text.
 */
#include "summary/store/module_list.h"
#include "tests/support/fuzzing.h"
#include "tools/command/report/format.h"

#include <assert.h>
#include <jansson.h>

static void decode_input(struct tp_arena *arena, struct tp_span input, struct tp_error *err)
{
    const char *text = tp_format_printable(arena, input);
    json_t *string = json_string(text);
    assert(string);
    json_decref(string);
    tp_format_function_name(arena, input);
    tp_symbol_elide_brackets(arena, tp_span_from_string(text), "<>", "<...>");

    struct tp_listed_program program;
    struct tp_listed_program decoded;
    if (tp_module_list_decode(arena, "input", input, &program, err))
        return;
    program.module_count = tp_module_list_sort(program.modules, program.module_count);
    struct tp_span bytes = tp_module_list_encode(arena, &program);
    enum tp_status status = tp_module_list_decode(arena, "again", bytes, &decoded, err);
    assert(status == TP_OK && decoded.module_count == program.module_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_in_arena(data, size, decode_input);
}
