#include "tools/command/backend/job.h"

#include "io/base/file.h"
#include "tools/command/backend/job_archive.h"

enum result_member {
    RESULT_OBJECT,
    RESULT_PAYLOAD,
    RESULT_MESSAGES,
    RESULT_MENTIONED_IDS,
    RESULT_OPTIMIZED_MODULE,
    RESULT_MEMBER_COUNT
};

struct tp_span tp_backend_job_format_ids(struct tp_arena *arena, const struct tp_backend_job *job)
{
    struct tp_args ids = job->module_ids;
    ids.arena = arena;
    return tp_span_from_string(tp_args_join(&ids));
}

static bool mentions_module_id(const struct tp_backend_job *job, struct tp_span messages)
{
    for (size_t i = 0; messages.size && i < job->module_ids.count; i++) {
        const char *id = job->module_ids.items[i];
        if (memmem(messages.data, messages.size, id, strlen(id)))
            return true;
    }
    return false;
}

struct tp_span tp_backend_result_encode(struct tp_arena *arena, const struct tp_backend_job *job,
                                        const struct tp_backend_result *result)
{
    struct tp_span members[RESULT_MEMBER_COUNT] = {[RESULT_OBJECT] = result->object,
                                                   [RESULT_PAYLOAD] = result->payload,
                                                   [RESULT_MESSAGES] = result->messages,
                                                   [RESULT_OPTIMIZED_MODULE] =
                                                       result->optimized_module};
    if (mentions_module_id(job, result->messages))
        members[RESULT_MENTIONED_IDS] = tp_backend_job_format_ids(arena, job);
    struct tp_job_archive archive = {arena, members, RESULT_MEMBER_COUNT};
    return tp_job_archive_encode(&archive);
}

enum tp_status tp_backend_result_write(struct tp_arena *arena, const struct tp_backend_job *job,
                                       const struct tp_backend_result *result, struct tp_error *err)
{
    return tp_file_write(job->result_path, tp_backend_result_encode(arena, job, result), err);
}

enum tp_status tp_backend_result_decode(struct tp_arena *arena, const char *name,
                                        struct tp_span bytes, struct tp_backend_result *result,
                                        struct tp_error *err)
{
    struct tp_job_archive archive = {.arena = arena};
    enum tp_status status = tp_job_archive_decode(name, bytes, RESULT_MEMBER_COUNT, &archive, err);
    if (!status)
        *result = (struct tp_backend_result){
            archive.members[RESULT_OBJECT], archive.members[RESULT_PAYLOAD],
            archive.members[RESULT_MESSAGES], archive.members[RESULT_MENTIONED_IDS],
            archive.members[RESULT_OPTIMIZED_MODULE]};
    return status;
}

enum tp_status tp_backend_result_read(struct tp_arena *arena, const char *path,
                                      struct tp_span *bytes, struct tp_backend_result *result,
                                      struct tp_error *err)
{
    enum tp_status status = tp_file_read(arena, path, bytes, err);
    return status ? status : tp_backend_result_decode(arena, path, *bytes, result, err);
}
