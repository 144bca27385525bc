/* A real hash may have more digits than its placeholder, and names share their tails. So an object
 * gets a new string table at its end: a copy of the old one, followed by the changed names. Nothing
 * else moves, and a linker's output is that of an object which had the real names all along. */
#include "tools/command/backend/placeholder_names.h"

#include "io/base/buffer.h"
#include "io/base/count.h"
#include "io/base/hash.h"
#include "tools/plugin/interface/backend_messages.h"

#include <ctype.h>
#include <elf.h>
#include <endian.h>
#include <inttypes.h>

static constexpr char SEPARATOR[] = ".llvm.";
static constexpr size_t SEPARATOR_BYTES = sizeof SEPARATOR - 1;
static constexpr size_t PLACEHOLDER_DIGITS = 19;

/* The index of the module whose placeholder starts `text`, or 0. */
static size_t parse_placeholder(const struct tp_placeholder_table *table, struct tp_span text)
{
    uint64_t number = 0;
    size_t digit_count = 0;
    for (; digit_count < text.size && isdigit((unsigned char)text.data[digit_count]); digit_count++)
        number = (number * 10) + (uint64_t)(text.data[digit_count] - '0');
    uint64_t index = number - TP_PLACEHOLDER_BASE;
    return digit_count == PLACEHOLDER_DIGITS && index < table->module_count ? index : 0;
}

struct tp_span tp_placeholders_replace_in_text(const struct tp_placeholder_table *table,
                                               struct tp_span text)
{
    struct tp_buffer *out = nullptr;
    size_t copied_bytes = 0, offset = 0;
    for (const char *separator;
         offset < text.size && (separator = memmem(text.data + offset, text.size - offset,
                                                   SEPARATOR, SEPARATOR_BYTES));) {
        offset = (size_t)(separator - text.data) + SEPARATOR_BYTES;
        size_t index =
            parse_placeholder(table, (struct tp_span){text.data + offset, text.size - offset});
        if (!index)
            continue;
        const char *digits = tp_arena_printf(table->arena, "%" PRIu64, table->hashes[index]);
        out = out ? out : tp_buffer_new(table->arena);
        tp_buffer_write_bytes(out, text.data + copied_bytes, offset - copied_bytes);
        tp_buffer_write_bytes(out, digits, strlen(digits));
        copied_bytes = offset + PLACEHOLDER_DIGITS;
    }
    if (!out)
        return text;
    tp_buffer_write_bytes(out, text.data + copied_bytes, text.size - copied_bytes);
    return tp_buffer_get_span(out);
}

struct object_editor {
    const struct tp_placeholder_table *table;
    char *file; /* a copy, whose headers and symbols are edited in place */
    size_t size_bytes;
    struct tp_span old_strings;
    struct tp_buffer *strings;
    Elf64_Shdr *sections;
    size_t section_count;
};

/* Returns NULL unless the file has `count` aligned items of `item_bytes` at `offset`. */
static void *get_array(const struct object_editor *editor, uint64_t offset, uint64_t count,
                       size_t item_bytes)
{
    bool is_valid = offset <= editor->size_bytes &&
                    count <= (editor->size_bytes - offset) / item_bytes &&
                    offset % TP_MIN(item_bytes, alignof(Elf64_Xword)) == 0;
    return is_valid ? editor->file + offset : nullptr;
}

/* Returns NULL if the file is not a supported object. */
static Elf64_Shdr *get_sections(const struct object_editor *editor, size_t *section_count)
{
    const Elf64_Ehdr *header = get_array(editor, 0, 1, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return nullptr;
    const Elf64_Shdr *first = get_array(editor, header->e_shoff, 1, sizeof *first);
    if (!first)
        return nullptr;
    *section_count = header->e_shnum ? header->e_shnum : first->sh_size;
    return get_array(editor, header->e_shoff, *section_count, sizeof *first);
}

/* Returns an empty span if `offset` is outside the old string table. */
static struct tp_span get_old_name(const struct object_editor *editor, Elf64_Word offset)
{
    if (offset >= editor->old_strings.size)
        return (struct tp_span){};
    const char *start = editor->old_strings.data + offset;
    return (struct tp_span){start, strnlen(start, editor->old_strings.size - offset)};
}

static void replace_guid(char *data, size_t size_bytes, uint64_t old_guid, uint64_t new_guid)
{
    const uint64_t old_bytes = htole64(old_guid), new_bytes = htole64(new_guid);
    for (char *found = data;
         (found = memmem(found, size_bytes - (size_t)(found - data), &old_bytes, sizeof old_bytes));
         found += sizeof new_bytes)
        memcpy(found, &new_bytes, sizeof new_bytes);
}

/* The pseudo-probes of a function whose symbol is not its source name, such as a clone of an
 * imported function, start with the GUID of that symbol. The recorder finds them by it. */
static void replace_probe_guid(const struct object_editor *editor, const Elf64_Sym *symbol)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
        return;
    struct tp_span name = get_old_name(editor, symbol->st_name);
    struct tp_span replaced = tp_placeholders_replace_in_text(editor->table, name);
    for (size_t i = 0; replaced.data != name.data && i < editor->section_count; i++) {
        const Elf64_Shdr *section = &editor->sections[i];
        char *data = get_array(editor, section->sh_offset, section->sh_size, 1);
        if (data && tp_span_equals(get_old_name(editor, section->sh_name),
                                   tp_span_from_string(".pseudo_probe")))
            replace_guid(data, section->sh_size, tp_guid_compute(name), tp_guid_compute(replaced));
    }
}

static void replace_name(const struct object_editor *editor, Elf64_Word *name_offset)
{
    struct tp_span name = get_old_name(editor, *name_offset);
    struct tp_span replaced = tp_placeholders_replace_in_text(editor->table, name);
    if (replaced.data == name.data)
        return;
    *name_offset = (Elf64_Word)editor->strings->size;
    tp_buffer_write_bytes(editor->strings, replaced.data, replaced.size);
    tp_buffer_write_bytes(editor->strings, "", 1);
}

static void replace_section_names(const struct object_editor *editor, Elf64_Shdr *section)
{
    replace_name(editor, &section->sh_name);
    size_t symbol_count = section->sh_type == SHT_SYMTAB ? section->sh_size / sizeof(Elf64_Sym) : 0;
    Elf64_Sym *symbols = get_array(editor, section->sh_offset, symbol_count, sizeof *symbols);
    for (size_t i = 0; symbols && i < symbol_count; i++) {
        replace_probe_guid(editor, &symbols[i]);
        replace_name(editor, &symbols[i].st_name);
    }
}

/* LLVM writes one string table, for both sections and symbols. Returns NULL if there is none. */
static Elf64_Shdr *load_string_table(struct object_editor *editor)
{
    for (size_t i = 0; i < editor->section_count; i++) {
        Elf64_Shdr *section = &editor->sections[i];
        const char *strings = get_array(editor, section->sh_offset, section->sh_size, 1);
        if (section->sh_type != SHT_STRTAB || !strings)
            continue;
        editor->old_strings = (struct tp_span){strings, section->sh_size};
        tp_buffer_write_bytes(editor->strings, strings, section->sh_size);
        return section;
    }
    return nullptr;
}

struct tp_span tp_placeholders_replace_in_object(const struct tp_placeholder_table *table,
                                                 struct tp_span object)
{
    struct tp_buffer *out = tp_buffer_new(table->arena);
    tp_buffer_write_bytes(out, object.data, object.size);
    struct object_editor editor = {.table = table,
                                   .file = out->data,
                                   .size_bytes = out->size,
                                   .strings = tp_buffer_new(table->arena)};
    editor.sections = get_sections(&editor, &editor.section_count);
    Elf64_Shdr *string_table = editor.sections ? load_string_table(&editor) : nullptr;
    for (size_t i = 0; string_table && i < editor.section_count; i++)
        replace_section_names(&editor, &editor.sections[i]);
    if (!string_table || editor.strings->size == editor.old_strings.size)
        return object;
    string_table->sh_offset = object.size;
    string_table->sh_size = editor.strings->size;
    tp_buffer_write_bytes(out, editor.strings->data, editor.strings->size);
    return tp_buffer_get_span(out);
}
