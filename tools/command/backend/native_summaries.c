#include "tools/command/backend/native_summaries.h"

#include "io/base/file.h"
#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/base/path.h"
#include "tools/command/backend/interrupt.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/plugin/interface/sections.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

struct collector {
    struct tp_link_summaries *summaries;
    struct tp_arena *arena;
    struct tp_map prelink_hashes; /* the set of the modules in `summaries` */
    struct tp_map archive_hashes; /* the set of `archives` */
    struct tp_map traced_members; /* the set of hash_member() */
    struct tp_args archives;
};

static uint64_t hash_member(const char *archive, const char *member)
{
    return tp_hash_add_span(tp_hash_bytes(0, tp_span_from_string(archive)),
                            tp_span_from_string(member));
}

/* Returns false if the set already has `key`. */
static bool insert_key(struct tp_map *set, uint64_t key)
{
    uint32_t *slot = tp_map_get_or_insert(set, key);
    bool is_new = *slot == TP_NONE;
    *slot = 0;
    return is_new;
}

static bool register_module(struct collector *collector, const struct tp_linked_module *module)
{
    return insert_key(&collector->prelink_hashes,
                      tp_hash_bytes(0, module->summaries[TP_STAGE_PRELINK]));
}

/* The output of a relocatable link has a payload for each of its objects. */
static enum tp_status add_object(struct collector *collector, const char *name,
                                 struct tp_span object, struct tp_error *err)
{
    struct tp_span section = {};
    tp_elf_find_section(object, TP_SUMMARIES_SECTION, &section);
    for (struct tp_cursor in = tp_cursor_create(name, section); tp_cursor_get_remaining(&in);) {
        size_t offset = in.pos;
        struct tp_stage_payload payload;
        if (!tp_stage_payload_decode(&in, &payload))
            return tp_fail(err, TP_CORRUPT,
                           "%s: the section " TP_SUMMARIES_SECTION " is corrupt at byte %zu, or "
                           "from another version of thinprof; compile the object again",
                           name, offset);
        if (!register_module(collector, &(struct tp_linked_module){{payload.prelink}}))
            continue;
        enum tp_status status = tp_link_summaries_add_payloads(
            collector->summaries, name, (struct tp_span){section.data + offset, in.pos - offset},
            err);
        if (status)
            return status;
    }
    return TP_OK;
}

/* Returns an empty span for an input that the link has since removed, such as an object of LTO. */
static struct tp_span map_input(struct tp_arena *arena, const char *path)
{
    struct tp_span contents;
    struct tp_error ignored;
    return tp_path_is_file(path) && tp_file_map(arena, path, &contents, &ignored) == TP_OK
               ? contents
               : (struct tp_span){};
}

static enum tp_status add_file(struct collector *collector, const char *path, struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(collector->arena);
    enum tp_status status = add_object(collector, path, map_input(scratch, path), err);
    tp_arena_free(scratch);
    return status;
}

static bool is_thin_archive(struct tp_arena *arena, const char *path)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    struct tp_span contents = map_input(scratch, path);
    contents.size = TP_MIN(contents.size, strlen(THIN_ARCHIVE_MAGIC));
    bool is_thin = tp_span_equals(contents, tp_span_from_string(THIN_ARCHIVE_MAGIC));
    tp_arena_free(scratch);
    return is_thin;
}

/* The members of a regular archive are read later, in one pass over it. */
static enum tp_status add_member(struct collector *collector, const char *archive,
                                 const char *member, struct tp_error *err)
{
    struct tp_arena *arena = collector->arena;
    if (is_thin_archive(arena, archive))
        return add_file(
            collector,
            *member == '/'
                ? member
                : tp_arena_printf(arena, "%s/%s", tp_path_get_directory(arena, archive), member),
            err);
    if (insert_key(&collector->archive_hashes, hash_member(archive, "")))
        tp_args_add(&collector->archives, archive);
    insert_key(&collector->traced_members, hash_member(archive, member));
    return TP_OK;
}

/* Both names may contain parentheses, so the separator is the first that follows a file's path. */
static enum tp_status add_traced_input(struct collector *collector, const char *line,
                                       struct tp_error *err)
{
    if (tp_path_is_file(line))
        return add_file(collector, line, err);
    bool is_gnu_form = *line == '(';
    const char *start = line + is_gnu_form;
    for (const char *end = start; (end = strchr(end, is_gnu_form ? ')' : '(')); end++) {
        const char *archive = tp_arena_printf(collector->arena, "%.*s", (int)(end - start), start);
        int member_length = (int)strlen(end + 1) - !is_gnu_form;
        if (member_length > 0 && tp_path_is_file(archive))
            return add_member(collector, archive,
                              tp_arena_printf(collector->arena, "%.*s", member_length, end + 1),
                              err);
    }
    return TP_OK;
}

static enum tp_status add_archive(struct collector *collector, const char *path,
                                  struct tp_error *err)
{
    struct tp_arena *scratch = tp_arena_new_child(collector->arena);
    size_t member_count = 0;
    const struct tp_archive_member *members =
        tp_archive_list_members(scratch, map_input(scratch, path), &member_count);
    enum tp_status status = TP_OK;
    for (size_t i = 0; !status && i < member_count; i++)
        if (tp_map_get(&collector->traced_members, hash_member(path, members[i].name)) != TP_NONE)
            status =
                add_object(collector, tp_arena_printf(scratch, "%s(%s)", path, members[i].name),
                           members[i].contents, err);
    tp_arena_free(scratch);
    return status;
}

enum tp_status tp_native_summaries_add_traced(struct tp_link_summaries *summaries,
                                              struct tp_span trace, struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(summaries->arena);
    struct tp_map empty = {.arena = arena};
    struct collector collector = {summaries, arena, empty, empty, empty, {.arena = arena}};
    for (size_t i = 0; i < summaries->module_count; i++)
        register_module(&collector, &summaries->modules[i]);
    enum tp_status status = TP_OK;
    char *remaining = tp_arena_printf(arena, "%.*s", TP_SPAN_ARGS(trace));
    while (!status && remaining)
        status = add_traced_input(&collector, strsep(&remaining, "\n"), err);
    for (size_t i = 0; !status && i < collector.archives.count; i++)
        status = add_archive(&collector, collector.archives.items[i], err);
    tp_arena_free(arena);
    return status;
}

enum tp_status tp_native_summaries_add_from_lld(struct tp_link_summaries *summaries,
                                                const struct tp_args *lld_command,
                                                struct tp_error *err)
{
    /* With these, lld optimises no module, generates no code and links nothing. */
    static const char *const overrides[] = {"--trace",
                                            "--lto-O0",
                                            "--lto-emit-llvm",
                                            "--thinlto-single-module=/no/module/",
                                            "--dependency-file=",
                                            "-o"};
    struct tp_arena *arena = summaries->arena;
    const char *directory = nullptr;
    enum tp_status status = tp_path_create_temp_directory(arena, nullptr, &directory, err);
    if (status)
        return status;
    struct tp_process lld = {.command = {.arena = arena},
                             .stdout_path = tp_arena_printf(arena, "%s/trace", directory),
                             .stderr_path = "/dev/null"};
    tp_args_extend(&lld.command, lld_command);
    tp_args_append(&lld.command, overrides, sizeof overrides / sizeof *overrides);
    TP_ARGS_ADDF(&lld.command, "%s/output", directory);
    struct tp_span trace;
    status = tp_args_spill_to_response_file(&lld.command, 1, err);
    if (!status)
        status = tp_interrupt_run_process(&lld, err);
    if (!status)
        status = tp_file_read(arena, lld.stdout_path, &trace, err);
    return status ? status : tp_native_summaries_add_traced(summaries, trace, err);
}
