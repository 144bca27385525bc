#include "tools/command/launcher/elf_file.h"

#include "tools/plugin/interface/build_id.h"

#include <gelf.h>

/* Returns NULL on failure, which libelf's other functions accept. */
static Elf *open_elf(struct tp_span file)
{
    elf_version(EV_CURRENT);
    /* libelf does not write to the image unless elf_update() is called. */
    return elf_memory((char *)file.data, file.size);
}

static bool get_range(struct tp_span file, uint64_t offset, uint64_t size_bytes,
                      struct tp_span *range)
{
    if (offset > file.size || size_bytes > file.size - offset)
        return false;
    *range = (struct tp_span){file.data + offset, size_bytes};
    return true;
}

bool tp_elf_find_section(struct tp_span file, const char *name, struct tp_span *contents)
{
    Elf *elf = open_elf(file);
    size_t names_index = 0;
    bool is_found = false, has_names = elf_getshdrstrndx(elf, &names_index) == 0;
    for (Elf_Scn *section = nullptr;
         has_names && !is_found && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *section_name = elf_strptr(elf, names_index, header.sh_name);
        is_found = section_name && strcmp(section_name, name) == 0 &&
                   get_range(file, header.sh_offset, header.sh_size, contents);
    }
    elf_end(elf);
    return is_found;
}

static void close_elf(void *elf)
{
    elf_end(elf);
}

const struct tp_archive_member *tp_archive_list_members(struct tp_arena *arena, struct tp_span file,
                                                        size_t *member_count)
{
    Elf *archive = open_elf(file);
    tp_arena_defer(arena, close_elf, archive);
    struct tp_archive_member *members = nullptr;
    *member_count = 0;
    Elf_Cmd command = elf_kind(archive) == ELF_K_AR ? ELF_C_READ_MMAP : ELF_C_NULL;
    for (Elf *member; (member = elf_begin(-1, command, archive));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        struct tp_span contents;
        if (header &&
            get_range(file, (uint64_t)elf_getbase(member), (uint64_t)header->ar_size, &contents))
            *TP_PUSH(arena, members, *member_count) =
                (struct tp_archive_member){tp_arena_printf(arena, "%s", header->ar_name), contents};
        command = elf_next(member);
        elf_end(member);
    }
    return members;
}

const char *tp_build_id_read(struct tp_arena *arena, struct tp_span file)
{
    Elf *elf = open_elf(file);
    struct tp_span id = {}, notes;
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_NOTE &&
            get_range(file, segment.p_offset, segment.p_filesz, &notes))
            id = tp_build_id_find_in_notes(notes);
    elf_end(elf);
    return tp_build_id_format(arena, id);
}
