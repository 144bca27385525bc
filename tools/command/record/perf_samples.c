#include "tools/command/record/perf_samples.h"

#include "io/base/hash.h"
#include "tools/command/launcher/process.h"
#include "tools/command/record/block_estimation.h"
#include "tools/command/record/instruction_info.h"
#include "tools/command/record/perf_script.h"

#include <errno.h>
#include <stdlib.h>

/* Longer code without a taken branch comes from a gap in the records, such as an interrupt. */
constexpr uint64_t MAX_RANGE_BYTES = 1 << 16;
constexpr uint64_t MEAN_INSTRUCTION_BYTES = 4;

/* A file that some process has mapped. The pointers are NULL if it is not usable. */
struct mapped_file {
    const struct tp_object_file *file;
    struct tp_object_counts *counts, *address_samples;
    const char *warning; /* to print at its first sample, or NULL */
};

/* A process's mappings are a list from the newest, whose tail a forked child shares. */
struct mapping {
    uint64_t start, size_bytes, file_offset;
    uint32_t file_index, previous_index;
};

struct sample_reader {
    struct tp_arena *arena;
    struct tp_perf_recording *recording;
    const char *build_ids;
    struct tp_execution_counts address_samples;
    uint64_t address_sample_count, branch_sample_count;
    bool has_call_chains;
    uint32_t file_count, mapping_count;
    struct mapped_file *files;
    struct mapping *mappings;
    struct tp_map file_indexes;    /* by the hash of the path */
    struct tp_map newest_mappings; /* by pid; pid 0 has those of all processes */
};

struct code_address {
    const struct mapped_file *file; /* NULL outside recordable code */
    uint64_t address;
};

static bool is_other_build(const struct sample_reader *reader,
                           const struct tp_recordable_object *object)
{
    const char *build_id = object->file->build_id;
    return strstr(reader->build_ids, tp_arena_printf(reader->arena, " %s\n", object->name)) &&
           !(build_id && strstr(reader->build_ids, build_id));
}

static struct mapped_file open_file(struct sample_reader *reader, const char *path)
{
    const struct tp_recordable_object *object =
        tp_object_set_open(reader->recording->objects, path, path);
    if (!object->is_recordable)
        return (struct mapped_file){.warning = object->is_elf ? nullptr : object->problem};
    if (is_other_build(reader, object)) {
        tp_warning_print(nullptr, tp_arena_printf(reader->arena,
                                                  "%s is left out: it has been rebuilt since the "
                                                  "recording; restore the recorded file",
                                                  path));
        return (struct mapped_file){};
    }
    return (struct mapped_file){
        object->file, tp_execution_counts_get_object(reader->recording->counts, object->path),
        tp_execution_counts_get_object(&reader->address_samples, object->path), nullptr};
}

static uint32_t get_file_index(struct sample_reader *reader, const char *path)
{
    uint32_t *index =
        tp_map_get_or_insert(&reader->file_indexes, tp_hash_bytes(0, tp_span_from_string(path)));
    if (*index == TP_NONE) {
        *index = reader->file_count;
        struct mapped_file file = open_file(reader, path);
        *TP_PUSH(reader->arena, reader->files, reader->file_count) = file;
    }
    return *index;
}

static void add_mapping(struct sample_reader *reader, const struct tp_perf_line *line, uint32_t pid)
{
    struct mapping mapping = {line->address, line->size_bytes, line->file_offset,
                              get_file_index(reader, line->path),
                              tp_map_get(&reader->newest_mappings, pid)};
    *tp_map_get_or_insert(&reader->newest_mappings, pid) = reader->mapping_count;
    *TP_PUSH(reader->arena, reader->mappings, reader->mapping_count) = mapping;
}

static struct code_address resolve_address(struct sample_reader *reader, uint32_t pid,
                                           uint64_t address)
{
    uint32_t index = tp_map_get(&reader->newest_mappings, pid);
    index = index == TP_NONE ? tp_map_get(&reader->newest_mappings, 0) : index;
    for (; index != TP_NONE; index = reader->mappings[index].previous_index) {
        const struct mapping *mapping = &reader->mappings[index];
        if (address - mapping->start >= mapping->size_bytes)
            continue;
        struct mapped_file *file = &reader->files[mapping->file_index];
        struct code_address result = {.file = file};
        if (file->warning)
            tp_warning_print(nullptr, file->warning);
        file->warning = nullptr;
        if (file->file &&
            tp_object_file_find_address(file->file, address - mapping->start + mapping->file_offset,
                                        &result.address))
            return result;
        break;
    }
    return (struct code_address){.address = TP_EXTERNAL_ADDRESS};
}

static void add_branch(struct code_address source, struct code_address target)
{
    if (!source.file)
        return;
    struct tp_instruction_info info = tp_instruction_get_info(source.file->file, source.address);
    if (!info.is_return)
        tp_object_counts_add(source.file->counts,
                             (struct tp_event){.kind = info.is_call ? TP_EVENT_CALL : TP_EVENT_JUMP,
                                               .address = source.address,
                                               .operand = source.file == target.file
                                                              ? target.address
                                                              : TP_EXTERNAL_ADDRESS,
                                               .count = 1});
}

/* The code from one record's target to the next newer record's source ran in sequence. The oldest
 * record only starts a range, so that each counted branch ends a counted range. */
static void add_branch_sample(struct sample_reader *reader, const struct tp_perf_line *line)
{
    struct code_address target = resolve_address(reader, line->pid, line->branches[0].target);
    for (uint32_t i = 0; i + 1 < line->branch_count; i++) {
        struct code_address source = resolve_address(reader, line->pid, line->branches[i].source);
        struct code_address start =
            resolve_address(reader, line->pid, line->branches[i + 1].target);
        add_branch(source, target);
        uint64_t size_bytes = source.address - start.address;
        if (source.file && source.file == start.file && size_bytes < MAX_RANGE_BYTES) {
            tp_object_counts_add(
                source.file->counts,
                (struct tp_event){TP_EVENT_RANGE, start.address, source.address, 0, 1});
            reader->recording->counts->observed_instruction_count +=
                size_bytes / MEAN_INSTRUCTION_BYTES + 1;
        }
        target = start;
    }
    reader->branch_sample_count++;
}

static void add_address_sample(struct sample_reader *reader, const struct tp_perf_line *line)
{
    struct code_address sample = resolve_address(reader, line->pid, line->address);
    reader->address_sample_count++;
    if (!sample.file)
        return;
    reader->address_samples.observed_instruction_count++;
    tp_object_counts_add(sample.file->address_samples,
                         (struct tp_event){TP_EVENT_RANGE, sample.address, sample.address, 0, 1});
}

static void add_line(struct sample_reader *reader, const struct tp_perf_line *line)
{
    uint32_t inherited = line->kind == TP_PERF_LINE_FORK
                             ? tp_map_get(&reader->newest_mappings, line->parent_pid)
                             : TP_NONE;
    switch (line->kind) {
    case TP_PERF_LINE_MAPPING:
        add_mapping(reader, line, line->pid);
        add_mapping(reader, line, 0);
        break;
    case TP_PERF_LINE_FORK:
    case TP_PERF_LINE_EXEC:
        if (line->pid)
            *tp_map_get_or_insert(&reader->newest_mappings, line->pid) = inherited;
        break;
    case TP_PERF_LINE_ADDRESS_SAMPLE:
        add_address_sample(reader, line);
        break;
    case TP_PERF_LINE_BRANCH_SAMPLE:
        add_branch_sample(reader, line);
        break;
    case TP_PERF_LINE_CALL_FRAME:
        reader->has_call_chains = true;
        break;
    case TP_PERF_LINE_OTHER:
    }
}

static void use_address_samples(const struct sample_reader *reader)
{
    struct tp_perf_recording *recording = reader->recording;
    recording->method = TP_RECORDING_ADDRESS_SAMPLES;
    recording->sample_count = reader->address_sample_count;
    recording->counts->observed_instruction_count +=
        reader->address_samples.observed_instruction_count;
    for (const struct mapped_file *file = reader->files; file < reader->files + reader->file_count;
         file++) {
        if (!file->file || !file->address_samples->event_count)
            continue;
        tp_block_counts_estimate(reader->arena, file->file, file->address_samples, file->counts);
        file->address_samples->event_count = 0; /* two paths can name one file */
    }
}

static enum tp_status finish_reading(const struct sample_reader *reader, const char *name,
                                     struct tp_error *err)
{
    /* A chain replaces the sample's address, and some versions of perf print its frames as offsets.
     */
    if (reader->has_call_chains && !reader->branch_sample_count)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s has call chains in place of sample addresses; pass the perf.data "
                       "itself, or the output of "
                       "'perf script --show-mmap-events --hide-call-graph'",
                       name);
    bool has_samples = reader->branch_sample_count || reader->address_sample_count;
    if (!has_samples || !reader->mapping_count)
        return tp_fail(
            err, TP_UNSUPPORTED,
            "%s has no %s; expected the perf.data of a long enough run, or the output of "
            "'perf script --show-mmap-events --hide-call-graph'",
            name, has_samples ? "mapping events" : "samples");
    reader->recording->method = TP_RECORDING_BRANCH_RECORDS;
    reader->recording->sample_count = reader->branch_sample_count;
    if (!reader->branch_sample_count)
        use_address_samples(reader);
    return TP_OK;
}

static void free_text(void *text)
{
    free(*(char **)text);
}

enum tp_status tp_perf_samples_read(struct tp_perf_recording *recording, FILE *script,
                                    const char *name, const char *build_ids, struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(recording->counts->arena);
    struct sample_reader reader = {.arena = arena,
                                   .recording = recording,
                                   .build_ids = build_ids,
                                   .address_samples.arena = arena,
                                   .file_indexes.arena = arena,
                                   .newest_mappings.arena = arena};
    char **text = TP_NEW(arena, char *, 1);
    tp_arena_defer(arena, free_text, (void *)text);
    struct tp_perf_line line = {};
    for (size_t capacity = 0; getline(text, &capacity, script) >= 0;) {
        tp_perf_line_parse(*text, &line);
        add_line(&reader, &line);
    }
    enum tp_status status = feof(script)
                                ? finish_reading(&reader, name, err)
                                : tp_fail(err, TP_IO, "%s: cannot read: %s", name, strerror(errno));
    tp_arena_free(arena);
    return status;
}
