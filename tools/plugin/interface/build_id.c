/* The plugin reads its own build id from memory, because its file may have been replaced since the
 * compiler loaded it. */
#include "tools/plugin/interface/build_id.h"

#include "io/base/cursor.h"

#include <link.h>
#include <stdio.h>

static constexpr uint64_t NOTE_ALIGNMENT = 4;

static struct tp_span read_padded_field(struct tp_cursor *in, uint64_t size_bytes)
{
    struct tp_span field = tp_cursor_read_bytes(in, size_bytes);
    tp_cursor_read_bytes(in, -size_bytes % NOTE_ALIGNMENT);
    return field;
}

struct tp_span tp_build_id_find_in_notes(struct tp_span notes)
{
    struct tp_cursor in = tp_cursor_create("", notes);
    ElfW(Nhdr) header;
    while (tp_cursor_get_remaining(&in) >= sizeof header) {
        memcpy(&header, tp_cursor_read_bytes(&in, sizeof header).data, sizeof header);
        struct tp_span owner = read_padded_field(&in, header.n_namesz);
        struct tp_span description = read_padded_field(&in, header.n_descsz);
        if (header.n_type == NT_GNU_BUILD_ID &&
            tp_span_equals(owner, (struct tp_span){ELF_NOTE_GNU, sizeof ELF_NOTE_GNU}))
            return description;
    }
    return (struct tp_span){};
}

const char *tp_build_id_format(struct tp_arena *arena, struct tp_span id)
{
    char *digits = id.size ? TP_NEW(arena, char, 2 * id.size + 1) : nullptr;
    for (size_t i = 0; i < id.size; i++)
        (void)snprintf(digits + 2 * i, 3, "%02x", (unsigned char)id.data[i]);
    return digits;
}

/* A callback of dl_iterate_phdr(). It stops at the object that contains this function. */
static int search_loaded_object(struct dl_phdr_info *object, size_t, void *context)
{
    const uintptr_t code_address = (uintptr_t)search_loaded_object;
    struct tp_span *id = context;
    bool contains_code = false;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        contains_code |= segment->p_type == PT_LOAD &&
                         code_address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz;
    for (size_t i = 0; contains_code && !id->size && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
        const char *start = (const char *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            *id = tp_build_id_find_in_notes((struct tp_span){start, segment->p_filesz});
    }
    return contains_code;
}

const char *tp_build_id_get_current(struct tp_arena *arena)
{
    struct tp_span id = {};
    dl_iterate_phdr(search_loaded_object, &id);
    return tp_build_id_format(arena, id);
}
