#include "tools/command/record/shadow/code_module.h"

#include "tools/command/record/recordable_object.h"
#include "tools/command/record/shadow/protocol.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

struct elf_reader {
    struct tp_arena *arena;
    struct tp_code_module *module;
    Elf *elf;
};

struct tp_code_module *tp_module_table_find(const struct tp_module_table *table, uint64_t identity)
{
    uint32_t index = tp_map_get(&table->module_indexes, identity);
    return index == TP_NONE ? nullptr : table->modules[index];
}

struct tp_code_module *tp_module_table_add(struct tp_module_table *table, uint64_t identity)
{
    if (table->module_count == TP_MAX_MODULE_COUNT)
        return nullptr;
    struct tp_code_module *module = TP_NEW(table->arena, struct tp_code_module, 1);
    module->index = table->module_count;
    module->memory_functions.arena = table->arena;
    *tp_map_get_or_insert(&table->module_indexes, identity) = module->index;
    *TP_PUSH(table->arena, table->modules, table->module_count) = module;
    return module;
}

static void read_segments(const struct elf_reader *reader)
{
    struct tp_code_module *module = reader->module;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(reader->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            *TP_PUSH(reader->arena, module->segments, module->segment_count) =
                (struct tp_file_range){header.p_offset, header.p_filesz, header.p_vaddr};
}

static bool is_memory_function_name(const char *name)
{
    static const char *const names[] = {"memcpy", "memmove",      "memset",        "memcmp",
                                        "bcmp",   "__memcpy_chk", "__memmove_chk", "__memset_chk"};
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool read_memory_function_symbol(const struct elf_reader *reader, Elf_Scn *table,
                                        size_t index, GElf_Sym *symbol)
{
    GElf_Shdr header;
    return gelf_getshdr(table, &header) &&
           gelf_getsym(elf_getdata(table, nullptr), (int)index, symbol) &&
           is_memory_function_name(elf_strptr(reader->elf, header.sh_link, symbol->st_name));
}

static void add_memory_function(const struct elf_reader *reader, uint64_t address)
{
    *tp_map_get_or_insert(&reader->module->memory_functions, address) = 0;
}

static void read_symbols(const struct elf_reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
    GElf_Sym symbol;
    for (size_t i = 0; i < header->sh_size / sizeof symbol; i++)
        if (read_memory_function_symbol(reader, section, i, &symbol) &&
            symbol.st_shndx != SHN_UNDEF)
            add_memory_function(reader, symbol.st_value);
}

/* A static program's slot has no symbol: its addend is the address of the IFUNC resolver. */
static void read_relocations(const struct elf_reader *reader, Elf_Scn *section,
                             const GElf_Shdr *header)
{
    Elf_Scn *symbols = elf_getscn(reader->elf, header->sh_link);
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(elf_getdata(section, nullptr), i, &relocation); i++) {
        size_t index = GELF_R_SYM(relocation.r_info);
        if (index ? read_memory_function_symbol(reader, symbols, index, &symbol)
                  : tp_map_get(&reader->module->memory_functions, (uint64_t)relocation.r_addend) !=
                        TP_NONE)
            add_memory_function(reader, relocation.r_offset);
    }
}

static void read_plt(const struct elf_reader *reader, Elf_Scn *, const GElf_Shdr *header)
{
    size_t names_index = 0;
    elf_getshdrstrndx(reader->elf, &names_index);
    const char *name = elf_strptr(reader->elf, names_index, header->sh_name);
    if (name && (strncmp(name, ".plt", strlen(".plt")) == 0 || strcmp(name, ".iplt") == 0))
        *TP_PUSH(reader->arena, reader->module->plts, reader->module->plt_count) =
            (struct tp_file_range){header->sh_offset, header->sh_size, header->sh_addr};
}

static void read_sections(const struct elf_reader *reader, uint32_t type,
                          void (*read_section)(const struct elf_reader *, Elf_Scn *,
                                               const GElf_Shdr *))
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(reader->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type &&
            (type != SHT_RELA || (header.sh_flags & SHF_ALLOC)))
            read_section(reader, section, &header);
}

void tp_code_module_open(struct tp_module_table *table, struct tp_code_module *module,
                         const char *name, const char *open_path)
{
    const struct tp_recordable_object *object = tp_object_set_open(table->objects, name, open_path);
    int fd = object->is_recordable ? open(object->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    struct elf_reader reader = {table->arena, module, elf_begin(fd, ELF_C_READ, nullptr)};
    read_segments(&reader);
    read_sections(&reader, SHT_PROGBITS, read_plt);
    read_sections(&reader, SHT_SYMTAB, read_symbols);
    read_sections(&reader, SHT_RELA, read_relocations);
    module->object_path = module->segment_count ? object->path : nullptr;
    elf_end(reader.elf);
    close(fd);
}

static const struct tp_file_range *find_range(const struct tp_file_range *ranges, uint32_t count,
                                              uint32_t offset)
{
    for (uint32_t i = 0; i < count; i++)
        if (offset - ranges[i].offset < ranges[i].size)
            return &ranges[i];
    return nullptr;
}

uint64_t tp_code_module_get_address(const struct tp_code_module *module, uint32_t offset)
{
    const struct tp_file_range *range = find_range(module->segments, module->segment_count, offset);
    range = range ? range : module->segments; /* a mapping extends to page boundaries */
    return range->address + offset - range->offset;
}

bool tp_code_module_is_in_plt(const struct tp_code_module *module, uint32_t offset)
{
    return find_range(module->plts, module->plt_count, offset);
}

bool tp_code_module_is_memory_function(const struct tp_code_module *module, uint32_t offset,
                                       int64_t displacement)
{
    return module->object_path &&
           tp_map_get(&module->memory_functions, tp_code_module_get_address(module, offset) +
                                                     (uint64_t)displacement) != TP_NONE;
}
