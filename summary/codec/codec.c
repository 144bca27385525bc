/* A summary's container: magic, version, the module's name, a zstd frame of columns, a checksum. */
#include "summary/codec/codec.h"

#include "io/base/container.h"
#include "summary/codec/serializer.h"

#include <zstd.h>
#include <zstd_errors.h>

constexpr size_t MAX_COLUMNS_BYTES = (size_t)1 << 29;
#define REMEDY "build this module again"

enum {

    COMPRESSION_LEVEL = 1,
    /* A zstd block has entropy tables of its own, which pay off only for a column of this size. */
    MIN_BLOCK_BYTES = 1024,
};

static const struct tp_container_format summary_format = {.magic = "TPSM",
                                                          .version = TP_SUMMARY_VERSION,
                                                          .min_version = 1,
                                                          .description = "summary",
                                                          .remedy = REMEDY};

static void release_compressor(void *compressor)
{
    ZSTD_freeCCtx(compressor);
}

static void compress_bytes(ZSTD_CCtx *compressor, struct tp_buffer *out, struct tp_span bytes,
                           ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    size_t pending_bytes = 0;
    do {
        size_t capacity = ZSTD_compressBound(bytes.size - input.pos) + pending_bytes;
        ZSTD_outBuffer output = {tp_buffer_reserve(out, capacity), capacity, 0};
        pending_bytes = ZSTD_compressStream2(compressor, &output, &input, directive);
        if (ZSTD_isError(pending_bytes))
            tp_arena_raise_no_memory(out->arena);
        out->size += output.pos;
    } while (input.pos < input.size || (pending_bytes && directive != ZSTD_e_continue));
}

static void write_frame(struct tp_buffer *out, struct tp_buffer *const *columns)
{
    struct tp_buffer *sizes = tp_buffer_new(out->arena);
    size_t total_bytes = 0;
    for (size_t i = 0; i < TP_COLUMN_TOTAL; i++) {
        tp_buffer_write_uleb(sizes, columns[i]->size);
        total_bytes += columns[i]->size;
    }
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        tp_arena_raise_no_memory(out->arena);
    tp_arena_defer(out->arena, release_compressor, compressor);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(compressor, sizes->size + total_bytes);
    compress_bytes(compressor, out, tp_buffer_get_span(sizes), ZSTD_e_continue);
    for (size_t i = 0; i + 1 < TP_COLUMN_TOTAL; i++) {
        bool ends_block = TP_MAX(columns[i]->size, columns[i + 1]->size) >= MIN_BLOCK_BYTES;
        compress_bytes(compressor, out, tp_buffer_get_span(columns[i]),
                       ends_block ? ZSTD_e_flush : ZSTD_e_continue);
    }
    compress_bytes(compressor, out, tp_buffer_get_span(columns[TP_COLUMN_TOTAL - 1]), ZSTD_e_end);
}

struct tp_span tp_summary_encode(struct tp_arena *arena, const struct tp_summary *summary)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_serializer serializer = {.version = TP_SUMMARY_VERSION,
                                       .scratch = tp_arena_new_child(scratch),
                                       .summary = (struct tp_summary *)summary};
    for (size_t i = 0; i < TP_COLUMN_TOTAL; i++)
        serializer.out[i] = tp_buffer_new(scratch);
    tp_serialize_summary(&serializer);

    struct tp_buffer *out = tp_container_begin(scratch, &summary_format);
    tp_buffer_write_span(out, summary->module);
    write_frame(out, serializer.out);
    struct tp_span bytes = tp_container_finish(out);
    bytes.data = TP_COPY(arena, char, bytes.data, bytes.size);
    tp_arena_free(scratch);
    return bytes;
}

static void find_columns(struct tp_serializer *serializer, const char *name, struct tp_span columns)
{
    struct tp_cursor in = tp_cursor_create(name, columns);
    uint64_t sizes[TP_COLUMN_TOTAL];
    for (size_t i = 0; i < TP_COLUMN_TOTAL; i++)
        sizes[i] = tp_cursor_read_uleb(&in);
    for (size_t i = 0; i < TP_COLUMN_TOTAL; i++) {
        struct tp_span bytes = tp_cursor_read_bytes(&in, sizes[i]);
        if (i == TP_COLUMN_NAME) /* the summary points into it */
            bytes.data = TP_COPY(serializer->arena, char, bytes.data, bytes.size);
        serializer->in[i] = tp_cursor_create(name, bytes);
    }
    tp_serializer_require(serializer, !in.failed && !tp_cursor_get_remaining(&in),
                          "the column sizes do not match the frame");
}

enum tp_status tp_columns_decode(struct tp_arena *arena, const char *name, uint32_t version,
                                 struct tp_span columns, struct tp_summary **summary,
                                 struct tp_error *err)
{
    struct tp_serializer serializer = {.reading = true,
                                       .version = version,
                                       .arena = arena,
                                       .scratch = tp_arena_new_child(arena),
                                       .summary = TP_NEW(arena, struct tp_summary, 1)};
    find_columns(&serializer, name, columns);
    tp_serialize_summary(&serializer);
    tp_arena_free(serializer.scratch);
    for (size_t i = 0; i < TP_COLUMN_TOTAL; i++)
        tp_serializer_require(&serializer, !tp_cursor_get_remaining(&serializer.in[i]),
                              "a column has trailing bytes");
    if (serializer.error)
        return tp_fail(err, TP_CORRUPT, "%s: corrupt summary: %s; " REMEDY, name, serializer.error);
    *summary = serializer.summary;
    return TP_OK;
}

enum tp_status tp_summary_check(const char *name, struct tp_span bytes, struct tp_error *err)
{
    struct tp_container container;
    return tp_container_open(&summary_format, name, bytes, &container, err);
}

static enum tp_status decompress_frame(struct tp_arena *arena, const char *name,
                                       struct tp_span frame, struct tp_span *columns,
                                       struct tp_error *err)
{
    unsigned long long size_bytes = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size_bytes >= ZSTD_CONTENTSIZE_ERROR)
        return tp_fail(err, TP_CORRUPT, "%s: corrupt summary: no zstd frame; " REMEDY, name);
    if (size_bytes > MAX_COLUMNS_BYTES)
        return tp_fail(err, TP_TOO_LARGE,
                       "%s: the summary expands to more than %zu MiB; split its source file", name,
                       MAX_COLUMNS_BYTES >> 20);
    char *data = TP_NEW(arena, char, size_bytes);
    size_t result = ZSTD_decompress(data, size_bytes, frame.data, frame.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        tp_arena_raise_no_memory(arena);
    if (ZSTD_isError(result))
        return tp_fail(err, TP_CORRUPT, "%s: corrupt summary: %s; " REMEDY, name,
                       ZSTD_getErrorName(result));
    *columns = (struct tp_span){data, result};
    return TP_OK;
}

struct tp_span tp_summary_read_module_name(struct tp_span bytes)
{
    struct tp_cursor in = tp_cursor_create(nullptr, bytes);
    if (!tp_container_read_header(&in, &summary_format))
        return tp_span_from_string("");
    return tp_cursor_read_span(&in);
}

enum tp_status tp_summary_decode(struct tp_arena *arena, const char *name, struct tp_span bytes,
                                 struct tp_summary **summary, struct tp_error *err)
{
    struct tp_container container;
    enum tp_status status = tp_container_open(&summary_format, name, bytes, &container, err);
    if (status != TP_OK)
        return status;
    struct tp_cursor *in = &container.payload;
    struct tp_span module = tp_cursor_read_span(in);
    struct tp_span frame = tp_cursor_read_bytes(in, tp_cursor_get_remaining(in));
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_span columns = {};
    status = decompress_frame(scratch, name, frame, &columns, err);
    if (status == TP_OK)
        status = tp_columns_decode(arena, name, container.version, columns, summary, err);
    if (status == TP_OK) {
        module.data = TP_COPY(arena, char, module.data, module.size);
        (*summary)->module = module;
    }
    tp_arena_free(scratch);
    return status;
}
