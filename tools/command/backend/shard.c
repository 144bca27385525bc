/* A shard is an LLVM bitstream: a module block that holds a table of paths and then the summaries.
 * Blocks begin and end on 32-bit words, so only the table needs parsing: the bytes after it do
 * not depend on the paths. See LLVM's "Bitcode File Format" and writeModStrings(). */
#include "tools/command/backend/shard.h"

#include "io/base/cursor.h"

enum {
    END_BLOCK = 0,
    ENTER_BLOCK = 1,
    DEFINE_ABBREVIATION = 2,
    UNABBREVIATED_RECORD = 3,
    FIRST_ABBREVIATION = 4,
    MODULE_BLOCK = 8,
    PATHS_BLOCK = 19,
    PATH_RECORD = 1, /* a module's number, then its path */
    HASH_RECORD = 2, /* the preceding module's hash, in words of 32 bits */
    MAX_ABBREVIATIONS = 8,
    MAX_OPERANDS = 8,
    MAX_ASCII = 0x7f,
    MAX_RECORD_VALUES = 1 << 14
};

enum encoding {
    LITERAL = 0,
    FIXED = 1,
    VBR = 2,
    ARRAY = 3,
    CHAR6 = 4
};

struct operand {
    uint64_t encoding, value;
};

struct abbreviation {
    size_t operand_count;
    struct operand operands[MAX_OPERANDS];
};

struct reader {
    struct tp_cursor in;
    uint64_t byte, remaining_bits;
    uint64_t code_bits;
    size_t abbreviation_count;
    struct abbreviation abbreviations[MAX_ABBREVIATIONS];
    size_t value_count;
    uint64_t values[MAX_RECORD_VALUES]; /* the latest record: its kind, then its operands */
};

static bool check_condition(struct reader *reader, bool condition)
{
    reader->in.failed |= !condition;
    return !reader->in.failed;
}

static uint64_t read_fixed(struct reader *reader, uint64_t bits)
{
    uint64_t value = 0;
    for (uint64_t i = 0; i < bits && check_condition(reader, bits <= 32); i++) {
        if (reader->remaining_bits == 0) {
            reader->byte = tp_cursor_read_fixed(&reader->in, 1);
            reader->remaining_bits = 8;
        }
        value |= (reader->byte >> (8 - reader->remaining_bits--) & 1) << i;
    }
    return value;
}

static uint64_t read_vbr(struct reader *reader, uint64_t bits)
{
    uint64_t value = 0;
    for (uint64_t shift = 0; check_condition(reader, bits >= 2 && shift < 64); shift += bits - 1) {
        value |= read_fixed(reader, bits - 1) << shift;
        if (!read_fixed(reader, 1))
            break;
    }
    return value;
}

static void align_to_word(struct reader *reader)
{
    reader->remaining_bits = 0;
    tp_cursor_read_bytes(&reader->in, -reader->in.pos & 3);
}

static void read_value(struct reader *reader, struct operand operand)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    if (!check_condition(reader,
                         reader->value_count < MAX_RECORD_VALUES && operand.encoding != ARRAY))
        return;
    reader->values[reader->value_count++] =
        operand.encoding == FIXED   ? read_fixed(reader, operand.value)
        : operand.encoding == VBR   ? read_vbr(reader, operand.value)
        : operand.encoding == CHAR6 ? (uint64_t)characters[read_fixed(reader, 6)]
                                    : operand.value;
}

static void define_abbreviation(struct reader *reader)
{
    uint64_t count = read_vbr(reader, 5);
    if (!check_condition(reader,
                         reader->abbreviation_count < MAX_ABBREVIATIONS && count <= MAX_OPERANDS))
        return;
    struct abbreviation *abbreviation = &reader->abbreviations[reader->abbreviation_count++];
    abbreviation->operand_count = count;
    for (size_t i = 0; i < count; i++) {
        struct operand *operand = &abbreviation->operands[i];
        bool is_literal = read_fixed(reader, 1);
        operand->encoding = is_literal ? LITERAL : read_fixed(reader, 3);
        check_condition(reader, operand->encoding <= CHAR6);
        if (operand->encoding <= VBR)
            operand->value = read_vbr(reader, is_literal ? 8 : 5);
    }
}

static void read_record(struct reader *reader, uint64_t code)
{
    static const struct abbreviation unabbreviated = {3, {{VBR, 6}, {ARRAY, 0}, {VBR, 6}}};
    reader->value_count = 0;
    if (!check_condition(reader, code == UNABBREVIATED_RECORD ||
                                     code - FIRST_ABBREVIATION < reader->abbreviation_count))
        return;
    const struct abbreviation *layout = code == UNABBREVIATED_RECORD
                                            ? &unabbreviated
                                            : &reader->abbreviations[code - FIRST_ABBREVIATION];
    for (size_t i = 0; i < layout->operand_count; i++) {
        uint64_t element_count = 1;
        if (layout->operands[i].encoding == ARRAY &&
            check_condition(reader, i + 2 == layout->operand_count)) {
            element_count = read_vbr(reader, 6);
            /* Each element needs at least one bit, so the shard's size bounds the loop. */
            struct operand element = layout->operands[++i];
            check_condition(reader, element.encoding == CHAR6 ||
                                        (element.encoding != LITERAL && element.value > 0));
        }
        for (; element_count && !reader->in.failed; element_count--)
            read_value(reader, layout->operands[i]);
    }
}

static void add_module(struct reader *reader, struct tp_shard_modules *modules)
{
    struct tp_arena *arena = modules->paths.arena;
    char *path = TP_NEW(arena, char, reader->value_count - 1);
    for (size_t i = 2; i < reader->value_count; i++)
        path[i - 2] = (char)reader->values[i];
    check_condition(reader, strlen(path) == reader->value_count - 2);
    size_t hash_count = modules->paths.count;
    *TP_PUSH(arena, modules->hashes, hash_count) = 0;
    tp_args_add(&modules->paths, path);
}

/* Adds the latest record to `key`, except for a path. `modules` is NULL outside the path table. */
static void consume_record(struct reader *reader, struct tp_shard_modules *modules,
                           struct tp_cache_key *key)
{
    size_t key_value_count = reader->value_count;
    bool describes_module = modules && key_value_count > 2;
    if (describes_module && reader->values[0] == PATH_RECORD) {
        add_module(reader, modules);
        key_value_count = 2;
    } else if (describes_module && reader->values[0] == HASH_RECORD && modules->paths.count) {
        modules->hashes[modules->paths.count - 1] = reader->values[1] << 32 | reader->values[2];
    }
    tp_cache_key_add_u64(key, "record", key_value_count);
    for (size_t i = 0; i < key_value_count; i++)
        tp_cache_key_add_u64(key, "value", reader->values[i]);
}

/* Reads the header that follows ENTER_BLOCK, and returns the block's id. */
static uint64_t enter_block(struct reader *reader)
{
    uint64_t block_id = read_vbr(reader, 8);
    reader->code_bits = read_vbr(reader, 4);
    reader->abbreviation_count = 0;
    align_to_word(reader);
    uint64_t word_count = tp_cursor_read_fixed(&reader->in, 4);
    check_condition(reader, reader->code_bits >= 2 &&
                                word_count <= tp_cursor_get_remaining(&reader->in) / 4);
    return block_id;
}

/* Reads records until a block starts or ends, and returns ENTER_BLOCK or END_BLOCK. */
static uint64_t read_records(struct reader *reader, struct tp_shard_modules *modules,
                             struct tp_cache_key *key)
{
    for (;;) {
        uint64_t code = read_fixed(reader, reader->code_bits);
        if (reader->in.failed || code <= ENTER_BLOCK)
            return code;
        if (code == DEFINE_ABBREVIATION) {
            define_abbreviation(reader);
        } else {
            read_record(reader, code);
            consume_record(reader, modules, key);
        }
    }
}

enum tp_status tp_shard_check_path(const char *path, const char *name, struct tp_error *err)
{
    for (const char *character = path; *character; character++)
        if ((unsigned char)*character > MAX_ASCII)
            return tp_fail(
                err, TP_UNSUPPORTED,
                "%s: LLVM corrupts a module's path in an index shard if it is not ASCII; "
                "rename the file, or link with 'thinprof cc'",
                name);
    return TP_OK;
}

enum tp_status tp_shard_parse(const char *name, struct tp_span bytes,
                              struct tp_shard_modules *modules, struct tp_cache_key *key,
                              struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(modules->paths.arena);
    struct reader *reader = TP_NEW(scratch, struct reader, 1);
    reader->in = tp_cursor_create(name, bytes);
    check_condition(reader, tp_span_equals(tp_cursor_read_bytes(&reader->in, 4),
                                           tp_span_from_string("BC\xc0\xde")));
    check_condition(reader,
                    read_fixed(reader, 2) == ENTER_BLOCK && enter_block(reader) == MODULE_BLOCK);
    check_condition(reader, read_records(reader, nullptr, key) == ENTER_BLOCK);
    check_condition(reader, enter_block(reader) == PATHS_BLOCK);
    check_condition(reader, read_records(reader, modules, key) == END_BLOCK);
    align_to_word(reader);
    struct tp_cursor in = reader->in;
    tp_arena_free(scratch);
    if (in.failed)
        return tp_fail(err, TP_CORRUPT,
                       "%s: not a ThinLTO index shard, or corrupt at byte %zu; run the link with "
                       "--thinlto-index-only again",
                       name, in.pos);
    tp_cache_key_add_span(key, "summaries",
                          tp_cursor_read_bytes(&in, tp_cursor_get_remaining(&in)));
    return TP_OK;
}
