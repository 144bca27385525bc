#include "tools/command/backend/job_archive.h"

#include "io/base/container.h"
#include "io/base/file.h"

static const struct tp_container_format format = {
    .magic = "\x89TPbndl",
    .version = 1,
    .description = "job archive",
    .remedy = "check that every machine has the same thinprof, and link again"};

void tp_job_archive_add_member(struct tp_job_archive *archive, struct tp_span member)
{
    *TP_PUSH(archive->arena, archive->members, archive->member_count) = member;
}

enum tp_status tp_job_archive_add_file(struct tp_job_archive *archive, const char *path,
                                       struct tp_error *err)
{
    struct tp_span bytes = {};
    enum tp_status status = tp_file_read(archive->arena, path, &bytes, err);
    tp_job_archive_add_member(archive, bytes);
    return status;
}

struct tp_span tp_job_archive_encode(const struct tp_job_archive *archive)
{
    struct tp_buffer *out = tp_container_begin(archive->arena, &format);
    tp_buffer_write_uleb(out, archive->member_count);
    for (size_t i = 0; i < archive->member_count; i++)
        tp_buffer_write_span(out, archive->members[i]);
    return tp_container_finish(out);
}

enum tp_status tp_job_archive_decode(const char *name, struct tp_span bytes,
                                     size_t min_member_count, struct tp_job_archive *archive,
                                     struct tp_error *err)
{
    struct tp_container container;
    enum tp_status status = tp_container_open(&format, name, bytes, &container, err);
    if (status)
        return status;
    struct tp_cursor *in = &container.payload;
    size_t member_count = tp_cursor_read_count(in, 1);
    for (size_t i = 0; i < member_count && !in->failed; i++)
        tp_job_archive_add_member(archive, tp_cursor_read_span(in));
    if (in->failed || tp_cursor_get_remaining(in) || member_count < min_member_count)
        return tp_fail(err, TP_CORRUPT, "%s: invalid list of members at byte %zu; %s", name,
                       in->pos, format.remedy);
    return TP_OK;
}

enum tp_status tp_job_archive_read(const char *path, size_t min_member_count,
                                   struct tp_job_archive *archive, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status = tp_file_read(archive->arena, path, &bytes, err);
    return status ? status : tp_job_archive_decode(path, bytes, min_member_count, archive, err);
}
