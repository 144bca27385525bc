#include "tools/command/record/object_file.h"

#include "io/base/count.h"
#include "io/base/path.h"
#include "io/profile/profile_types.h"
#include "tools/command/launcher/args.h"
#include "tools/command/launcher/elf_file.h"
#include "tools/plugin/interface/address_map.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static const char system_debug_directory[] = "/usr/lib/debug";

static void release_elf(void *elf)
{
    elf_end(elf);
}

static void release_dwarf(void *dwarf)
{
    dwarf_end(dwarf);
}

/* Returns NULL if the file is not ELF. */
static Elf *open_elf(struct tp_arena *arena, int descriptor, bool should_copy)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, should_copy ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE, nullptr);
    tp_arena_defer(arena, release_elf, elf);
    return elf_kind(elf) == ELF_K_ELF && elf_rawfile(elf, nullptr) ? elf : nullptr;
}

static struct tp_span get_bytes(Elf *elf)
{
    struct tp_span bytes = {};
    bytes.data = elf_rawfile(elf, &bytes.size);
    return bytes;
}

static void open_dwarf(struct tp_arena *arena, struct tp_object_file *file)
{
    file->dwarf = dwarf_begin_elf(file->debug_elf, DWARF_C_READ, nullptr);
    tp_arena_defer(arena, release_dwarf, file->dwarf);
}

static bool has_debug_info(Elf *elf)
{
    struct tp_span contents;
    return tp_elf_find_section(get_bytes(elf), ".debug_info", &contents);
}

/* Whether .comment names no compiler but GCC. This spares decompressing the debug files of system
 * libraries, which takes longer than a short recording. */
static bool is_only_from_gcc(Elf *elf)
{
    struct tp_span rest;
    if (!tp_elf_find_section(get_bytes(elf), ".comment", &rest))
        return false;
    for (size_t i = 0; i < rest.size; i += strnlen(rest.data + i, rest.size - i) + 1)
        if (rest.data[i] && strncmp(rest.data + i, "GCC:", TP_MIN(rest.size - i, 4)) != 0)
            return false;
    return true;
}

/* The paths that GDB searches, in its order. */
static struct tp_args list_debug_paths(struct tp_arena *arena, const struct tp_object_file *file,
                                       const char *name, const char *link)
{
    struct tp_args paths = {.arena = arena};
    if (file->build_id)
        TP_ARGS_ADDF(&paths, "%s/.build-id/%.2s/%s.debug", system_debug_directory, file->build_id,
                     file->build_id + 2);
    const char *target = tp_path_resolve(arena, name);
    name = target ? target : tp_path_make_absolute(arena, name);
    const char *directory = tp_path_get_directory(arena, name);
    if (file->build_id)
        TP_ARGS_ADDF(&paths, "%s/.build-id/%.2s/%s.debug", directory, file->build_id,
                     file->build_id + 2);
    link = link ? link : tp_arena_printf(arena, "%s.debug", tp_path_get_basename(name));
    TP_ARGS_ADDF(&paths, "%s/%s", directory, link);
    TP_ARGS_ADDF(&paths, "%s/.debug/%s", directory, link);
    TP_ARGS_ADDF(&paths, "%s%s/%s", system_debug_directory, directory, link);
    return paths;
}

/* A debug file of another build would attribute counts to the wrong lines. */
static bool is_matching_debug_file(const struct tp_object_file *file, Elf *candidate,
                                   GElf_Word link_crc)
{
    const void *expected_id = nullptr, *id = nullptr;
    ssize_t id_bytes = dwelf_elf_gnu_build_id(file->elf, &expected_id);
    if (id_bytes > 0)
        return dwelf_elf_gnu_build_id(candidate, &id) == id_bytes &&
               memcmp(id, expected_id, (size_t)id_bytes) == 0;
    struct tp_span bytes = get_bytes(candidate);
    return crc32_z(0, (const Bytef *)bytes.data, bytes.size) == link_crc;
}

static void open_separate_debug_file(struct tp_arena *arena, struct tp_object_file *file,
                                     const char *name, bool should_copy)
{
    GElf_Word link_crc = 0;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &link_crc);
    struct tp_args paths = list_debug_paths(arena, file, name, link);
    for (size_t i = 0; i < paths.count && file->debug_elf == file->elf; i++) {
        int descriptor =
            tp_path_is_file(paths.items[i]) ? open(paths.items[i], O_RDONLY | O_CLOEXEC) : -1;
        if (descriptor < 0)
            continue;
        Elf *candidate = open_elf(arena, descriptor, should_copy);
        if (candidate && has_debug_info(candidate) &&
            is_matching_debug_file(file, candidate, link_crc)) {
            file->debug_elf = candidate;
            if (!is_only_from_gcc(candidate))
                open_dwarf(arena, file); /* uses the descriptor to find split DWARF files */
        }
        close(descriptor);
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct tp_symbol *a = left, *b = right;
    return a->address != b->address ? TP_COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static void read_symbol_table(struct tp_arena *arena, struct tp_object_file *file, Elf_Scn *section,
                              size_t names_index)
{
    Elf_Data *data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->debug_elf, names_index, symbol.st_name);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF)
            continue;
        file->has_fs_discriminators |= strcmp(name, "__llvm_fs_discriminator__") == 0;
        /* The cold part of a split function has a size, but may have no type. */
        if (symbol.st_size && symbol.st_size <= tp_object_file_get_code(file, symbol.st_value).size)
            *TP_PUSH(arena, file->functions, file->function_count) =
                (struct tp_symbol){name, symbol.st_value, symbol.st_size};
    }
}

static void read_symbols(struct tp_arena *arena, struct tp_object_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->debug_elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            read_symbol_table(arena, file, section, header.sh_link);
    if (file->function_count)
        qsort(file->functions, file->function_count, sizeof *file->functions, compare_symbols);
}

static struct tp_span find_section(const struct tp_object_file *file, const char *name)
{
    struct tp_span contents = {};
    if (!tp_elf_find_section(file->bytes, name, &contents))
        tp_elf_find_section(get_bytes(file->debug_elf), name, &contents);
    return contents;
}

struct tp_object_file *tp_object_file_open(struct tp_arena *arena, int descriptor, const char *name,
                                           bool should_copy)
{
    struct tp_object_file *file = TP_NEW(arena, struct tp_object_file, 1);
    file->elf = file->debug_elf = open_elf(arena, descriptor, should_copy);
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header))
        return nullptr;
    file->is_x86_64 = header.e_machine == EM_X86_64;
    file->bytes = get_bytes(file->elf);
    file->build_id = tp_build_id_read(arena, file->bytes);
    if (has_debug_info(file->elf))
        open_dwarf(arena, file);
    else
        open_separate_debug_file(arena, file, name, should_copy);
    file->address_map = find_section(file, TP_ADDRESS_MAP_SECTION);
    file->split_reader = tp_split_dwarf_reader_new(arena, file->debug_elf, name);
    file->probes = find_section(file, ".pseudo_probe");
    file->probe_descriptors = find_section(file, ".pseudo_probe_desc");
    if (file->dwarf || file->probes.size)
        read_symbols(arena, file);
    return file;
}

static bool is_code_segment(const struct tp_object_file *file, const GElf_Phdr *segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
           tp_count_add(segment->p_offset, segment->p_filesz) <= file->bytes.size;
}

struct tp_span tp_object_file_get_code(const struct tp_object_file *file, uint64_t address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (is_code_segment(file, &segment) && offset < segment.p_filesz)
            return (struct tp_span){file->bytes.data + segment.p_offset + offset,
                                    segment.p_filesz - offset};
    }
    return (struct tp_span){};
}

bool tp_object_file_find_address(const struct tp_object_file *file, uint64_t offset,
                                 uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (is_code_segment(file, &segment) && offset - segment.p_offset < segment.p_filesz) {
            *address = segment.p_vaddr + (offset - segment.p_offset);
            return true;
        }
    return false;
}

const struct tp_symbol *tp_object_file_find_function(const struct tp_object_file *file,
                                                     uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = file->function_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (file->functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct tp_symbol *symbol = low ? &file->functions[low - 1] : nullptr;
    return symbol && address - symbol->address < symbol->size_bytes ? symbol : nullptr;
}

static bool find_split_unit(const struct tp_object_file *file, struct tp_compile_unit *unit)
{
    if (!tp_split_dwarf_find_unit(file->split_reader, &unit->skeleton, &unit->root))
        return false;
    dwarf_lowpc(&unit->skeleton, &unit->missing_base);
    return true;
}

bool tp_object_file_get_next_unit(const struct tp_object_file *file, struct tp_compile_unit *unit)
{
    uint8_t type = 0;
    while (file->dwarf && dwarf_get_units(file->dwarf, unit->handle, &unit->handle, nullptr, &type,
                                          &unit->skeleton, &unit->root) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit->missing_base = 0;
        unit->is_split_file_missing =
            type == DW_UT_skeleton && !unit->root.addr && !find_split_unit(file, unit);
        if (type == DW_UT_compile || unit->is_split_file_missing)
            unit->root = unit->skeleton;
        return true;
    }
    return false;
}

/* In a unit with a base address, LLVM writes every entry of a range list as an offset. */
bool tp_die_ranges_advance(struct tp_die_ranges *ranges)
{
    ranges->offset =
        dwarf_ranges(ranges->die, ranges->offset, &ranges->base, &ranges->start, &ranges->end);
    if (ranges->base == 0 && dwarf_hasattr(ranges->die, DW_AT_ranges)) {
        ranges->start += ranges->missing_base;
        ranges->end += ranges->missing_base;
    }
    return ranges->offset > 0;
}

const char *tp_die_get_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute storage;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &storage));
}

const char *tp_die_get_function_name(Dwarf_Die *die)
{
    const char *name = tp_die_get_string(die, DW_AT_linkage_name);
    name = name ? name : tp_die_get_string(die, DW_AT_MIPS_linkage_name);
    name = name ? name : tp_die_get_string(die, DW_AT_name);
    return name && *name ? name : nullptr;
}

/* A definition can be nested in a namespace, a type or another function. */
static void visit_nested_functions(Dwarf_Die *parent, unsigned depth,
                                   void (*visit)(void *context, Dwarf_Die *function), void *context)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            visit(context, &die);
        if (tag != DW_TAG_inlined_subroutine && depth < TP_MAX_DEPTH)
            visit_nested_functions(&die, depth + 1, visit, context);
    }
}

void tp_compile_unit_visit_functions(struct tp_compile_unit *unit,
                                     void (*visit)(void *context, Dwarf_Die *function),
                                     void *context)
{
    visit_nested_functions(&unit->root, 0, visit, context);
}

bool tp_compile_unit_is_from_llvm(struct tp_compile_unit *unit)
{
    /* Front ends and vendors name themselves freely, so this lists those that are not LLVM. */
    static const char *const other_producers[] = {"GNU *", "Go cmd/*", "NASM*", "yasm*", nullptr};
    const char *producer = tp_die_get_string(&unit->root, DW_AT_producer);
    return dwarf_srclang(&unit->root) != DW_LANG_Mips_Assembler &&
           !(producer && tp_arg_is_in_list(producer, other_producers));
}
