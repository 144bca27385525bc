/* A profile has one kind of location: lines or probes, with or without flow-sensitive
 * discriminators. A new profile takes the kind that ran most, and objects of another kind are left
 * out with a warning. Counts are never rescaled, so adding a run is a plain sum. */
#include "tools/command/record/profile_writer.h"

#include "io/base/path.h"
#include "io/profile/read.h"
#include "io/profile/sample_merger.h"
#include "tools/command/launcher/process.h"
#include "tools/command/record/bolt_profile.h"
#include "tools/command/record/symbolizer.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct profile_writer {
    struct tp_arena *arena;
    const struct tp_execution_counts *counts;
    const struct tp_object_set *objects;
    const struct tp_profile_destination *destination;
    struct tp_profile *profile;
    struct tp_recording_section section;
    struct tp_symbol_list unexecuted_functions;
    uint32_t old_object_count;
};

#define WARN(writer, ...) tp_warning_print(nullptr, tp_arena_printf((writer)->arena, __VA_ARGS__))

static bool is_appending(const struct tp_profile_destination *destination)
{
    struct stat status;
    return destination->should_append && stat(destination->path, &status) == 0 &&
           S_ISREG(status.st_mode) && status.st_size > 0;
}

static enum tp_status load_existing(struct profile_writer *writer, struct tp_error *err)
{
    const char *path = writer->destination->path;
    enum tp_status status = tp_profile_load(writer->arena, path, &writer->profile, err);
    if (status != TP_OK)
        return status;
    if (writer->profile->flags.contexts || writer->profile->flags.preinlined)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s: cannot add to a context-sensitive profile; record to another file",
                       path);
    struct tp_input section = {path, writer->profile->recording_section};
    return section.bytes.size
               ? tp_recording_section_decode(writer->arena, section, &writer->section, err)
               : TP_OK;
}

static bool is_elf_file(const char *path)
{
    char magic[SELFMAG];
    FILE *file = tp_path_is_file(path) ? fopen(path, "rbe") : nullptr;
    bool is_elf =
        file && fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    if (file)
        fclose(file);
    return is_elf;
}

/* The directory in which the file is replaced, which is that of a symbolic link's target. */
static const char *get_output_directory(struct tp_arena *arena, const char *path)
{
    const char *target = tp_path_resolve(arena, path);
    return tp_path_get_directory(arena, target ? target : path);
}

enum tp_status tp_profile_destination_check(struct tp_arena *arena,
                                            const struct tp_profile_destination *destination,
                                            struct tp_error *err)
{
    const char *path = destination->path;
    struct stat file_status;
    bool exists = stat(path, &file_status) == 0;
    if (exists && S_ISDIR(file_status.st_mode))
        return tp_fail(err, TP_USAGE, "%s is a directory; name a file with -o", path);
    if (is_elf_file(path))
        return tp_fail(err, TP_USAGE, "%s is a program or library; name the profile with -o", path);
    bool is_stream = exists && !S_ISREG(file_status.st_mode);
    if (is_stream ? access(path, W_OK) : access(get_output_directory(arena, path), W_OK | X_OK))
        return tp_fail(err, TP_IO, "%s: cannot write the profile: %s", path, strerror(errno));
    struct profile_writer writer = {.arena = tp_arena_new_child(arena), .destination = destination};
    enum tp_status status = is_appending(destination) ? load_existing(&writer, err) : TP_OK;
    tp_arena_free(writer.arena);
    if (status == TP_OK && destination->bolt_directory)
        return tp_file_make_directory(destination->bolt_directory, err);
    return status;
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

/* The profile is replaced by a rename, so the lock is on its directory. */
static void lock_output_directory(const struct profile_writer *writer)
{
    int *descriptor = TP_NEW(writer->arena, int, 1);
    *descriptor = open(get_output_directory(writer->arena, writer->destination->path),
                       O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0)
        return;
    tp_arena_defer(writer->arena, close_descriptor, descriptor);
    while (flock(*descriptor, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

/* Returns NULL if the object has no counts. */
static const struct tp_object_counts *find_counts(const struct profile_writer *writer,
                                                  const struct tp_recordable_object *object)
{
    for (uint32_t i = 0; object->is_recordable && i < writer->counts->object_count; i++) {
        const struct tp_object_counts *counts = writer->counts->objects[i];
        if (counts->event_count && strcmp(counts->path, object->path) == 0)
            return counts;
    }
    return nullptr;
}

static double sum_range_counts(const struct tp_object_counts *counts)
{
    double sum = 0;
    for (uint32_t i = 0; counts && i < counts->event_count; i++)
        if (counts->events[i].kind == TP_EVENT_RANGE && !counts->events[i].caller)
            sum += counts->events[i].count;
    return sum;
}

static struct tp_profile_flags get_object_flags(const struct tp_recordable_object *object)
{
    return (struct tp_profile_flags){.probes = object->file->probes.size != 0,
                                     .fs_discriminators = object->file->has_fs_discriminators};
}

/* The kind of the object that ran most. */
static struct tp_profile_flags choose_flags(const struct profile_writer *writer)
{
    struct tp_profile_flags flags = {};
    double max_sum = 0;
    const struct tp_recordable_object *object;
    for (uint32_t i = 0; (object = tp_object_set_get(writer->objects, i)); i++) {
        double sum = sum_range_counts(find_counts(writer, object));
        if (sum > max_sum) {
            max_sum = sum;
            flags = get_object_flags(object);
        }
    }
    return flags;
}

static const char *describe_kind(struct tp_profile_flags flags)
{
    static const char *const descriptions[2][2] = {
        {"line locations", "line locations with FS discriminators"},
        {"pseudo-probes", "pseudo-probes with FS discriminators"}};
    return descriptions[flags.probes][flags.fs_discriminators];
}

static enum tp_status open_profile(struct profile_writer *writer, enum tp_recording_method method,
                                   struct tp_error *err)
{
    const char *path = writer->destination->path;
    writer->section = (struct tp_recording_section){.arena = writer->arena, .method = method};
    if (!is_appending(writer->destination)) {
        writer->profile = tp_profile_new(writer->arena);
        writer->profile->flags = choose_flags(writer);
        return TP_OK;
    }
    enum tp_status status = load_existing(writer, err);
    if (status == TP_OK && writer->section.method != method)
        return tp_fail(err, TP_USAGE,
                       "%s was recorded by %s and this run by %s, whose counts have different "
                       "units; record to another file",
                       path, tp_recording_method_get_name(writer->section.method),
                       tp_recording_method_get_name(method));
    if (status == TP_OK && !writer->section.run_count)
        WARN(writer, "%s has no recording section, so its counts may have another unit", path);
    writer->old_object_count = writer->section.object_count;
    return status;
}

/* Locations of two builds agree only as far as their sources do. */
static void warn_if_rebuilt(const struct profile_writer *writer,
                            const struct tp_recordable_object *object)
{
    struct tp_span name = tp_span_from_string(tp_path_get_basename(object->name));
    const char *build_id = object->file->build_id ? object->file->build_id : "";
    bool has_name = false, has_build = false;
    for (uint32_t i = 0; i < writer->old_object_count; i++) {
        const struct tp_recorded_object *old = &writer->section.objects[i];
        has_name |= tp_span_equals(old->name, name);
        has_build |= tp_span_equals(old->build_id, tp_span_from_string(build_id));
    }
    if (has_name && !has_build)
        WARN(writer,
             "%s holds runs of another build of %s; if its sources have changed, record a "
             "new profile instead of adding to this one",
             writer->destination->path, object->name);
}

static enum tp_status add_object(struct profile_writer *writer, struct tp_packer *packer,
                                 const struct tp_recordable_object *object, struct tp_error *err)
{
    const char *kind = describe_kind(get_object_flags(object));
    const char *profile_kind = describe_kind(writer->profile->flags);
    if (kind != profile_kind)
        return tp_fail(err, TP_UNSUPPORTED,
                       "%s is left out: it has %s, and the profile has %s; build everything with "
                       "the same flags",
                       object->name, kind, profile_kind);
    if (!tp_recordable_object_is_intact(object))
        return tp_fail(err, TP_IO, "%s is left out: it was overwritten during the run",
                       object->name);
    tp_recordable_object_print_problem(object);
    warn_if_rebuilt(writer, object);
    const struct tp_symbolizer_output output = {writer->profile, packer, &writer->section,
                                                &writer->unexecuted_functions};
    return tp_object_symbolize(object, find_counts(writer, object), &output, err);
}

/* Returns the number of objects that have samples. */
static uint32_t add_objects(struct profile_writer *writer, struct tp_packer *packer)
{
    uint32_t count = 0;
    const struct tp_recordable_object *object;
    for (uint32_t i = 0; (object = tp_object_set_get(writer->objects, i)); i++) {
        if (!find_counts(writer, object))
            continue;
        struct tp_error problem;
        enum tp_status status = add_object(writer, packer, object, &problem);
        count += status == TP_OK;
        if (status != TP_OK && status != TP_NOT_FOUND)
            tp_warning_print(nullptr, problem.message);
    }
    return count;
}

static bool is_system_path(const char *path)
{
    static const char *const patterns[] = {"/usr/bin/*", "/usr/sbin/*", "/usr/lib*", "/bin/*",
                                           "/sbin/*",    "/lib*",       nullptr};
    return tp_arg_is_in_list(path, patterns);
}

/* Blames an object of the user's rather than the shell or the library that also ran. */
static enum tp_status fail_without_samples(const struct profile_writer *writer,
                                           struct tp_error *err)
{
    const struct tp_recordable_object *object, *first = nullptr, *first_own = nullptr;
    bool has_recordable = false;
    for (uint32_t i = 0; (object = tp_object_set_get(writer->objects, i)); i++) {
        has_recordable |= object->is_recordable;
        if (object->is_recordable || !object->problem)
            continue;
        first = first ? first : object;
        first_own = first_own || is_system_path(object->name) ? first_own : object;
    }
    object = first_own ? first_own : has_recordable ? nullptr : first;
    return tp_fail(err, TP_NOT_FOUND, "%s was not written, since there are no usable samples: %s",
                   writer->destination->path,
                   object ? object->problem
                          : "no code with line tables was seen running; record a longer run, or "
                            "put the program under load");
}

/* The errors of independent runs add in quadrature. */
static void add_run_totals(struct tp_recording_section *section,
                           const struct tp_execution_counts *counts)
{
    section->run_count++;
    section->observed_instruction_count =
        tp_count_add(section->observed_instruction_count, counts->observed_instruction_count);
    section->estimated_instruction_count = tp_count_add(
        section->estimated_instruction_count, tp_count_round(counts->estimated_instruction_count));
    section->error_instruction_count = tp_count_round(
        hypot((double)section->error_instruction_count, sqrt(counts->instruction_variance)));
}

/* After a short, partial or sparsely sampled run, a function without samples may still be warm.
 * Only tracing measures the sampling error. */
static bool can_identify_cold_functions(const struct profile_writer *writer)
{
    return writer->destination->is_training_run && writer->section.method == TP_RECORDING_TRACE &&
           !tp_recording_get_quality(&writer->section).advice;
}

/* Adds the run to the writer's profile. Returns the number of objects that have samples. */
static uint32_t add_run(struct profile_writer *writer)
{
    struct tp_profile *profile = writer->profile;
    struct tp_packer packer = tp_packer_create(writer->arena);
    writer->unexecuted_functions.arena = writer->arena;
    uint32_t object_count = add_objects(writer, &packer);
    for (uint32_t i = 0; i < profile->root.child_count; i++)
        tp_function_samples_add_to_packer(&packer, &profile->root.children[i]);
    struct tp_packed_samples samples = tp_packer_finish(&packer);
    tp_packed_samples_normalize(writer->arena, &samples, UINT64_MAX);
    profile->root = tp_function_samples_unpack(writer->arena, &samples);
    profile->stored_summary = nullptr;
    profile->retained_section = (struct tp_span){};
    add_run_totals(&writer->section, writer->counts);
    if (can_identify_cold_functions(writer))
        tp_symbol_list_merge_into_profile(&writer->unexecuted_functions, profile);
    profile->recording_section = tp_recording_section_encode(&writer->section);
    return object_count;
}

/* The edges are those of the section, so they include earlier runs of the same build. */
static enum tp_status save_bolt_profile(struct profile_writer *writer,
                                        const struct tp_recordable_object *object,
                                        struct tp_error *err)
{
    const char *name = tp_path_get_basename(object->name), *build_id = object->file->build_id;
    if (!build_id || writer->section.method == TP_RECORDING_ADDRESS_SAMPLES)
        return tp_fail(err, TP_UNSUPPORTED, "--bolt: the profile is saved, but %s has no %s",
                       object->name,
                       build_id ? "branch counts; record by tracing or with branch records"
                                : "build id; link it with -Wl,--build-id");
    const struct tp_recorded_object *recorded = tp_recording_section_get_object(
        &writer->section, tp_span_from_string(name), tp_span_from_string(build_id));
    return tp_file_save(
        tp_arena_printf(writer->arena, "%s/%s.preagg", writer->destination->bolt_directory, name),
        tp_bolt_profile_encode(writer->arena, recorded, object->file), err);
}

static enum tp_status save_bolt_profiles(struct profile_writer *writer, struct tp_error *err)
{
    enum tp_status status = TP_OK;
    const struct tp_recordable_object *object;
    for (uint32_t i = 0; !status && (object = tp_object_set_get(writer->objects, i)); i++)
        if (find_counts(writer, object) && tp_recordable_object_is_intact(object))
            status = save_bolt_profile(writer, object, err);
    return status;
}

static enum tp_status save_profile(const struct profile_writer *writer, struct tp_error *err)
{
    struct tp_span bytes;
    enum tp_status status =
        tp_profile_encode(writer->profile, writer->destination->encoding, &bytes, err);
    return status == TP_OK ? tp_file_save(writer->destination->path, bytes, err) : status;
}

enum tp_status tp_recording_write_profile(const struct tp_execution_counts *counts,
                                          const struct tp_object_set *objects,
                                          enum tp_recording_method method,
                                          const struct tp_profile_destination *destination,
                                          struct tp_recorded_profile *result, struct tp_error *err)
{
    struct profile_writer writer = {.arena = tp_arena_new_child(counts->arena),
                                    .counts = counts,
                                    .objects = objects,
                                    .destination = destination};
    if (destination->should_append)
        lock_output_directory(&writer);
    enum tp_status status = open_profile(&writer, method, err);
    if (status == TP_OK) {
        *result = (struct tp_recorded_profile){.object_count = add_run(&writer)};
        result->run_count = (uint32_t)writer.section.run_count;
        result->function_count = writer.profile->root.child_count;
        result->quality = tp_recording_get_quality(&writer.section);
        result->has_probes = writer.profile->flags.probes;
        status =
            result->object_count ? save_profile(&writer, err) : fail_without_samples(&writer, err);
    }
    if (status == TP_OK && destination->bolt_directory)
        status = save_bolt_profiles(&writer, err);
    tp_arena_free(writer.arena);
    return status;
}
