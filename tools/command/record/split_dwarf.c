#include "tools/command/record/split_dwarf.h"

#include "io/base/map.h"
#include "io/base/path.h"
#include "tools/command/record/package_index.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum section_kind {
    SECTION_INFO,
    SECTION_ABBREVIATIONS,
    SECTION_STRING_OFFSETS,
    SECTION_RANGE_LISTS,
    SECTION_STRINGS,
    SECTION_UNIT_INDEX,
    SECTION_ADDRESSES, /* this and the next stay with the skeletons */
    SECTION_RANGES,
    SECTION_KIND_COUNT
};

static const struct {
    const char *name;    /* which may be followed by ".dwo" */
    uint32_t section_id; /* in a package's index; 0 if units share the section */
} section_kinds[SECTION_KIND_COUNT] = {
    {".debug_info", DW_SECT_INFO},
    {".debug_abbrev", DW_SECT_ABBREV},
    {".debug_str_offsets", DW_SECT_STR_OFFSETS},
    {".debug_rnglists", DW_SECT_RNGLISTS},
    {".debug_str", 0},
    {".debug_cu_index", 0},
    {".debug_addr", 0},
    {".debug_ranges", 0},
};

struct section_set {
    struct tp_span sections[SECTION_KIND_COUNT];
};

struct tp_split_dwarf_reader {
    struct tp_arena *arena;
    Elf *debug_elf;
    const char *package_path; /* NULL once `package` has been read */
    struct section_set package;
    struct tp_map root_indexes; /* by unit id */
    uint32_t root_count;
    Dwarf_Die *roots; /* `addr` is NULL if the unit is missing */
};

struct tp_split_dwarf_reader *tp_split_dwarf_reader_new(struct tp_arena *arena, Elf *debug_elf,
                                                        const char *name)
{
    const char *target = tp_path_resolve(arena, name);
    struct tp_split_dwarf_reader *reader = TP_NEW(arena, struct tp_split_dwarf_reader, 1);
    *reader = (struct tp_split_dwarf_reader){
        .arena = arena,
        .debug_elf = debug_elf,
        .package_path = tp_arena_printf(arena, "%s.dwp", target ? target : name),
        .root_indexes.arena = arena};
    return reader;
}

static void release_elf(void *elf)
{
    elf_end(elf);
}

static void release_dwarf(void *dwarf)
{
    dwarf_end(dwarf);
}

/* Returns the decompressed section NAME + SUFFIX. Sections in groups hold type units. */
static struct tp_span read_section(Elf *elf, const char *name, const char *suffix)
{
    size_t names_index = 0;
    elf_getshdrstrndx(elf, &names_index);
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *text = elf_strptr(elf, names_index, header.sh_name);
        if (!text || strncmp(text, name, strlen(name)) != 0 ||
            strcmp(text + strlen(name), suffix) != 0 || (header.sh_flags & SHF_GROUP))
            continue;
        if (header.sh_flags & SHF_COMPRESSED)
            elf_compress(section, 0, 0);
        const Elf_Data *data = elf_getdata(section, nullptr);
        if (data && data->d_buf)
            return (struct tp_span){data->d_buf, data->d_size};
    }
    return (struct tp_span){};
}

/* Copies the split sections of the file at `path`. They are empty if it cannot be read. */
static struct section_set read_split_file(struct tp_arena *arena, const char *path)
{
    struct section_set set = {};
    int descriptor = tp_path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return set;
    Elf *elf = elf_begin(descriptor, ELF_C_READ, nullptr);
    for (int kind = 0; kind <= SECTION_UNIT_INDEX; kind++)
        set.sections[kind] =
            read_section(elf, section_kinds[kind].name, kind == SECTION_UNIT_INDEX ? "" : ".dwo");
    elf_cntl(elf, ELF_C_FDDONE);
    close(descriptor);
    tp_arena_defer(arena, release_elf, elf);
    return set;
}

static struct section_set find_in_package(struct tp_split_dwarf_reader *reader, uint64_t unit_id)
{
    if (reader->package_path)
        reader->package = read_split_file(reader->arena, reader->package_path);
    reader->package_path = nullptr;
    struct section_set set = reader->package;
    for (int kind = 0; section_kinds[kind].section_id != 0; kind++)
        set.sections[kind] =
            tp_package_index_find(set.sections[SECTION_UNIT_INDEX], unit_id,
                                  section_kinds[kind].section_id, set.sections[kind]);
    set.sections[SECTION_UNIT_INDEX] = (struct tp_span){};
    return set;
}

/* Returns NULL if `die` has neither DWARF 5's attribute nor GNU's. */
static Dwarf_Attribute *find_attribute(Dwarf_Die *die, unsigned standard_name, unsigned gnu_name,
                                       Dwarf_Attribute *storage)
{
    return dwarf_attr(die, standard_name, storage) ? storage : dwarf_attr(die, gnu_name, storage);
}

const char *tp_skeleton_get_split_name(Dwarf_Die *skeleton)
{
    const char *name = dwarf_formstring(
        find_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &(Dwarf_Attribute){}));
    return name ? name : "";
}

static struct section_set find_in_object_file(struct tp_arena *arena, Dwarf_Die *skeleton)
{
    const char *name = tp_skeleton_get_split_name(skeleton);
    const char *directory =
        dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &(Dwarf_Attribute){}));
    return read_split_file(arena, name[0] == '/' || !directory
                                      ? name
                                      : tp_arena_printf(arena, "%s/%s", directory, name));
}

/* The section of `kind` beside the skeletons, from the offset in `base`, which may be NULL. */
static struct tp_span read_from_base(Elf *debug_elf, enum section_kind kind, Dwarf_Attribute *base)
{
    struct tp_span section = read_section(debug_elf, section_kinds[kind].name, "");
    Dwarf_Word offset = 0;
    dwarf_formudata(base, &offset);
    return offset < section.size ? (struct tp_span){section.data + offset, section.size - offset}
                                 : (struct tp_span){};
}

static bool add_section(Elf *elf, uint32_t type, size_t name_offset, struct tp_span contents)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (!data)
        return false;
    data->d_buf = (void *)contents.data;
    data->d_size = contents.size;
    return gelf_update_shdr(
        section,
        &(GElf_Shdr){.sh_name = (uint32_t)name_offset, .sh_type = type, .sh_size = contents.size});
}

/* Section 1 has the names, in slots of equal size. */
static bool add_sections(struct tp_arena *arena, Elf *elf, const struct section_set *set)
{
    constexpr size_t name_bytes = 24;
    char *names = TP_NEW(arena, char, SECTION_KIND_COUNT *name_bytes + 1);
    bool is_valid =
        add_section(elf, SHT_STRTAB, 0, (struct tp_span){names, SECTION_KIND_COUNT * name_bytes});
    for (size_t kind = 0; is_valid && kind < SECTION_KIND_COUNT; kind++) {
        size_t name_offset = 1 + kind * name_bytes;
        memcpy(names + name_offset, section_kinds[kind].name, strlen(section_kinds[kind].name));
        if (set->sections[kind].size)
            is_valid = add_section(elf, SHT_PROGBITS, name_offset, set->sections[kind]);
    }
    return is_valid;
}

/* Returns NULL on failure. libelf requires a descriptor, but writes nothing until elf_update(). */
static Dwarf *open_sections(const struct tp_split_dwarf_reader *reader,
                            const struct section_set *set)
{
    int descriptor = open("/dev/null", O_WRONLY | O_CLOEXEC);
    Elf *elf = elf_begin(descriptor, ELF_C_WRITE, nullptr);
    elf_cntl(elf, ELF_C_FDDONE);
    close(descriptor);
    tp_arena_defer(reader->arena, release_elf, elf);
    GElf_Ehdr header;
    if (!gelf_getehdr(reader->debug_elf, &header))
        return nullptr;
    header.e_phnum = header.e_shnum = 0;
    header.e_shstrndx = 1;
    if (!gelf_newehdr(elf, header.e_ident[EI_CLASS]) || !gelf_update_ehdr(elf, &header) ||
        !add_sections(reader->arena, elf, set))
        return nullptr;
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    tp_arena_defer(reader->arena, release_dwarf, dwarf);
    return dwarf;
}

static uint64_t get_unit_id(Dwarf_CU *unit)
{
    uint64_t unit_id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &unit_id, nullptr, nullptr);
    return unit_id;
}

static Dwarf_Die open_unit(struct tp_split_dwarf_reader *reader, Dwarf_Die *skeleton)
{
    uint64_t unit_id = get_unit_id(skeleton->cu);
    struct section_set set = find_in_package(reader, unit_id);
    if (!set.sections[SECTION_INFO].size)
        set = find_in_object_file(reader->arena, skeleton);
    Dwarf_Attribute base;
    set.sections[SECTION_ADDRESSES] =
        read_from_base(reader->debug_elf, SECTION_ADDRESSES,
                       find_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &base));
    set.sections[SECTION_RANGES] = read_from_base(
        reader->debug_elf, SECTION_RANGES, dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &base));
    Dwarf *dwarf = set.sections[SECTION_INFO].size ? open_sections(reader, &set) : nullptr;
    Dwarf_Die root;
    for (Dwarf_CU *unit = nullptr;
         dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;)
        if (get_unit_id(unit) == unit_id)
            return root;
    return (Dwarf_Die){};
}

bool tp_split_dwarf_find_unit(struct tp_split_dwarf_reader *reader, Dwarf_Die *skeleton,
                              Dwarf_Die *root)
{
    uint32_t *index = tp_map_get_or_insert(&reader->root_indexes, get_unit_id(skeleton->cu));
    if (*index == TP_NONE) {
        *index = reader->root_count;
        Dwarf_Die opened = open_unit(reader, skeleton);
        *TP_PUSH(reader->arena, reader->roots, reader->root_count) = opened;
    }
    *root = reader->roots[*index];
    return root->addr != nullptr;
}
