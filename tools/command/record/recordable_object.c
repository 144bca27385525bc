#include "tools/command/record/recordable_object.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "tools/command/launcher/process.h"
#include "tools/command/record/object_file.h"

#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Copying more would stall the recorded program, and take too much of a server's memory. */
constexpr off_t MAX_COPY_BYTES = 256 << 20;
/* Discriminators are searched in this many line table rows. With -fdebug-info-for-profiling, about
 * one row in five has one, so a smaller program may have none by chance. */
constexpr size_t MIN_INSPECTED_ROWS = 100;
constexpr size_t MAX_INSPECTED_ROWS = 100'000;

static const char build_remedy[] =
    "build it with CC='thinprof cc --recordable -- clang-22 -O2', or add "
    "-gline-tables-only -fdebug-info-for-profiling to clang's flags";

struct entry {
    struct tp_recordable_object object; /* first, so that it converts to its entry */
    int descriptor;
    uint64_t identity;
    bool is_copied, is_problem_printed;
};

struct tp_object_set {
    struct tp_arena *arena;
    uint32_t count;
    struct entry **entries;
    struct tp_map indexes; /* by identity */
};

/* What the compile units of LLVM compilers contain. */
struct debug_info_survey {
    bool has_other_units, has_llvm_units, has_function_lines, has_discriminators;
    size_t row_count;
    const char *missing_split_file;
};

struct tp_object_set *tp_object_set_new(struct tp_arena *arena)
{
    struct tp_object_set *set = TP_NEW(arena, struct tp_object_set, 1);
    set->arena = set->indexes.arena = arena;
    return set;
}

/* Line offsets are relative to DW_AT_decl_line, which plain -gline-tables-only omits. */
static bool has_function_lines(Dwarf_Die *parent, unsigned depth)
{
    constexpr unsigned max_depth = 32;
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_decl_line))
            return true;
        if (tag != DW_TAG_subprogram && depth < max_depth && has_function_lines(&die, depth + 1))
            return true;
    }
    return false;
}

static void survey_rows(struct tp_compile_unit *unit, struct debug_info_survey *survey)
{
    Dwarf_Lines *rows = nullptr;
    size_t count = 0;
    if (survey->has_discriminators || survey->row_count >= MAX_INSPECTED_ROWS ||
        dwarf_getsrclines(&unit->skeleton, &rows, &count) != 0)
        return;
    survey->row_count += count;
    for (size_t i = 0; i < count; i++) {
        unsigned discriminator = 0;
        dwarf_linediscriminator(dwarf_onesrcline(rows, i), &discriminator);
        survey->has_discriminators |= discriminator != 0;
    }
}

/* This also opens all split DWARF files, before a training script can delete them. */
static struct debug_info_survey survey_debug_info(const struct tp_object_file *file)
{
    struct debug_info_survey survey = {.has_other_units =
                                           !file->dwarf && file->debug_elf != file->elf};
    for (struct tp_compile_unit unit = {}; tp_object_file_get_next_unit(file, &unit);) {
        if (!tp_compile_unit_is_from_llvm(&unit)) {
            survey.has_other_units = true;
            continue;
        }
        survey.has_llvm_units = true;
        survey.has_function_lines = survey.has_function_lines || has_function_lines(&unit.root, 0);
        survey_rows(&unit, &survey);
        if (unit.is_split_file_missing && !dwarf_haschildren(&unit.skeleton))
            survey.missing_split_file = tp_skeleton_get_split_name(&unit.skeleton);
    }
    return survey;
}

static const char *describe_line_problem(struct tp_arena *arena, const char *name,
                                         const struct debug_info_survey *survey)
{
    if (!survey->has_llvm_units)
        return tp_arena_printf(arena,
                               survey->has_other_units
                                   ? "%s has no debug information from clang, only from other "
                                     "compilers; %s"
                                   : "%s has no line tables, and no matching debug file; do not "
                                     "strip it, and %s",
                               name, build_remedy);
    if (survey->missing_split_file)
        return tp_arena_printf(arena,
                               "%s needs the split DWARF file '%s' or the package %s.dwp, which "
                               "are missing or belong to "
                               "another build; restore one, or build without -gsplit-dwarf",
                               name, survey->missing_split_file, name);
    if (!survey->has_function_lines)
        return tp_arena_printf(arena,
                               "%s has line tables without the functions' first lines; add "
                               "-fdebug-info-for-profiling to clang's flags",
                               name);
    if (!survey->has_discriminators && survey->row_count >= MIN_INSPECTED_ROWS)
        return tp_arena_printf(arena,
                               "%s has no discriminators, so branches within a line cannot be told "
                               "apart; add -fdebug-info-for-profiling to clang's flags (stable "
                               "rustc has no such option)",
                               name);
    return nullptr;
}

/* Sets `is_recordable` and `problem`. Pseudo-probes need symbols, and no debug information. */
static void inspect_file(struct tp_arena *arena, const struct tp_object_file *file,
                         struct tp_recordable_object *object)
{
    if (file->probes.size) {
        object->is_recordable = file->function_count && file->probe_descriptors.size;
        if (!object->is_recordable)
            object->problem = tp_arena_printf(
                arena, "%s has pseudo-probes but no symbol table; do not strip it", object->name);
        return;
    }
    struct debug_info_survey survey = survey_debug_info(file);
    object->is_recordable = survey.has_function_lines;
    object->problem = describe_line_problem(arena, object->name, &survey);
}

static uint64_t get_identity(const struct stat *status)
{
    uint64_t hash =
        tp_hash_add(tp_hash_add(status->st_dev, status->st_ino), (uint64_t)status->st_size);
    hash = tp_hash_add(hash, (uint64_t)status->st_mtim.tv_sec);
    return tp_hash_add(hash, (uint64_t)status->st_mtim.tv_nsec);
}

static void close_entry(void *resource)
{
    close(((struct entry *)resource)->descriptor);
}

/* Whether a mapped file has anything to inspect, so that system libraries are never copied. */
static bool is_worth_copying(struct tp_arena *arena, const struct entry *entry)
{
    struct tp_arena *scratch = tp_arena_new_child(arena);
    const struct tp_object_file *file =
        tp_object_file_open(scratch, entry->descriptor, entry->object.name, false);
    bool has_debug_info = file && (file->dwarf || file->probes.size);
    tp_arena_free(scratch);
    return has_debug_info;
}

static void load_entry(struct tp_arena *arena, struct entry *entry, off_t size_bytes)
{
    struct tp_recordable_object *object = &entry->object;
    struct tp_arena *file_arena = tp_arena_new_child(arena);
    tp_arena_defer(file_arena, close_entry, entry);
    entry->is_copied = size_bytes <= MAX_COPY_BYTES && is_worth_copying(arena, entry);
    const struct tp_object_file *file =
        tp_object_file_open(file_arena, entry->descriptor, object->name, entry->is_copied);
    object->is_elf = file != nullptr;
    if (file)
        inspect_file(arena, file, object);
    if (!object->is_recordable) {
        tp_arena_free(file_arena);
        return;
    }
    object->file = file;
    object->path = tp_arena_printf(arena, "/proc/%d/fd/%d", getpid(), entry->descriptor);
}

const struct tp_recordable_object *tp_object_set_open(struct tp_object_set *set, const char *name,
                                                      const char *open_path)
{
    struct stat status;
    bool exists = stat(open_path, &status) == 0, is_file = exists && S_ISREG(status.st_mode);
    uint64_t identity =
        is_file ? get_identity(&status) : tp_hash_bytes(0, tp_span_from_string(name));
    uint32_t *index = tp_map_get_or_insert(&set->indexes, identity);
    if (*index != TP_NONE)
        return &set->entries[*index]->object;
    *index = set->count;
    struct entry *entry = TP_NEW(set->arena, struct entry, 1);
    *TP_PUSH(set->arena, set->entries, set->count) = entry;
    entry->object.name = tp_arena_printf(set->arena, "%s", name);
    entry->identity = identity;
    entry->descriptor = is_file ? open(open_path, O_RDONLY | O_CLOEXEC) : -1;
    if (entry->descriptor >= 0)
        load_entry(set->arena, entry, status.st_size);
    else if (is_file)
        entry->object.problem =
            tp_arena_printf(set->arena, "%s cannot be read: %s", name, strerror(errno));
    else if (!exists && name[0] == '/' && name[1] != '/') /* perf has [vdso] and //anon */
        entry->object.problem = tp_arena_printf(
            set->arena, "%s was not found; put the recorded binary at that path", name);
    return &entry->object;
}

const struct tp_recordable_object *tp_object_set_get(const struct tp_object_set *set,
                                                     uint32_t index)
{
    return index < set->count ? &set->entries[index]->object : nullptr;
}

void tp_recordable_object_print_problem(const struct tp_recordable_object *object)
{
    struct entry *entry = (struct entry *)object;
    if (object->problem && !entry->is_problem_printed)
        tp_warning_print(nullptr, object->problem);
    entry->is_problem_printed = true;
}

bool tp_recordable_object_is_intact(const struct tp_recordable_object *object)
{
    const struct entry *entry = (const struct entry *)object;
    struct stat status;
    return entry->is_copied ||
           (fstat(entry->descriptor, &status) == 0 && get_identity(&status) == entry->identity);
}
