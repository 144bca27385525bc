/* Singly linked lists of packed instances, at about 7 bytes per item.
 *
 * Nearly every inlined instance of a profile is in one list, so pointers would take as much memory
 * as the instances. All lists share one buffer of links. A link is two ULEB128 numbers: the
 * instance's offset, and the previous head of its list. */
#ifndef TP_IO_INDEX_CONTEXT_LIST_H
#define TP_IO_INDEX_CONTEXT_LIST_H

#include "io/base/buffer.h"
#include "io/base/cursor.h"

struct tp_context_list {
    uint64_t head; /* 1 plus the offset of the first link, or 0 if the list is empty */
};

static inline void tp_context_list_push(struct tp_context_list *list, struct tp_buffer *links,
                                        uint64_t instance_offset)
{
    uint64_t head = links->size + 1;
    tp_buffer_write_uleb(links, instance_offset);
    tp_buffer_write_uleb(links, list->head);
    list->head = head;
}

/* Removes the first instance of a list that is not empty, and returns its offset. `links` does not
 * change, so a copy of `*list` stays valid. */
static inline uint64_t tp_context_list_pop(struct tp_context_list *list,
                                           const struct tp_buffer *links)
{
    struct tp_cursor in = tp_cursor_create("links", tp_buffer_get_span(links));
    in.pos = list->head - 1;
    uint64_t instance_offset = tp_cursor_read_uleb(&in);
    list->head = tp_cursor_read_uleb(&in);
    return instance_offset;
}

#endif
