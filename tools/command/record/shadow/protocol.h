/* The memory that the recorder shares with the shadow process.
 *
 * The two take turns: one writes to this memory, sends one byte over a socket, and waits for the
 * other's byte. Guest code could overwrite anything here but `code`, so the recorder validates what
 * it reads. Both programs come from the same build, so the layout has no version. */
#ifndef TP_TOOLS_COMMAND_RECORD_SHADOW_PROTOCOL_H
#define TP_TOOLS_COMMAND_RECORD_SHADOW_PROTOCOL_H

#include "tools/command/record/x86_64/guest_state.h"

#include <stddef.h>

enum {
    TP_SHADOW_SOCKET_FD = 3,
    TP_SHADOW_MEMORY_FD = 4,
    TP_PAGE_BYTES = 4096,
    TP_MAX_REGION_COUNT = 65536,
    TP_MAX_MODULE_COUNT = 65536,
    TP_ENTRY_TABLE_BITS = 19,
    TP_LOOKUP_CACHE_SIZE = 65536, /* indexed by the low 16 bits of a guest address */
    TP_TRACE_WORD_COUNT = 256 * 1024,
    TP_MAX_RECORD_BYTES = 128, /* of one block in the trace */
    TP_GENERATED_CODE_BYTES = 256,
    TP_CODE_CACHE_BYTES = 128 << 20,
};

enum tp_region_kind : uint8_t {
    TP_REGION_WRITABLE,
    TP_REGION_CONSTANT,  /* a private, read-only mapping of a file */
    TP_REGION_READ_ONLY, /* but its contents can change between segments */
    TP_REGION_CLOCK,     /* the vDSO's data, which /proc/PID/mem cannot read */
    TP_REGION_STACK_GAP, /* where the main stack can grow */
};

/* A range of the guest's addresses that may be copied. Devices and guard pages are in none. */
struct tp_region {
    uint64_t start, end;
    uint64_t module_base;  /* the address of offset 0 of the module */
    uint32_t module_index; /* UINT32_MAX if the region is not executable */
    enum tp_region_kind kind;
    bool is_generated; /* its code can change without a change of mappings */
};

/* Where a module is in the current address space. Translations are relative to it. */
struct tp_module_slot {
    uint64_t base, negated_base;
};

struct tp_entry {
    uint64_t key; /* 0 if the entry is free */
    uint64_t code_offset;
};

/* The byte that the recorder sends. */
enum tp_shadow_command : uint8_t {
    /* Abandon the current segment and start one from `guest`. The message carries a descriptor of
     * /proc/PID/mem if the address space differs from the last one. */
    TP_SHADOW_START,
    TP_SHADOW_RESUME,
};

/* The byte that the shadow process sends. */
enum tp_shadow_event : uint8_t {
    TP_SHADOW_READY,
    /* After these the segment can be resumed. */
    TP_SHADOW_NEEDS_CODE,       /* `guest.target` has no valid translation */
    TP_SHADOW_NEEDS_REGION,     /* `report.address` is in no region, or in the stack gap */
    TP_SHADOW_NEEDS_CLOCK_PAGE, /* `transfer` must receive the page at `report.address` */
    TP_SHADOW_TRACE_FULL,       /* the trace restarts from word 0 */
    TP_SHADOW_TIMEOUT,          /* one of the deadlines has been reached */
    /* These end it. */
    TP_SHADOW_SYSTEM_CALL,
    TP_SHADOW_MEMORY_FULL,
    TP_SHADOW_FAULT,
};

struct tp_shadow_report {
    uint64_t address;
    uint64_t trace_word_count;
    uint64_t guest_ns;      /* CPU time in translated code since the segment started */
    uint64_t process_ns;    /* CPU time since the process started */
    uint64_t register_hash; /* for TP_SHADOW_TRACE_FULL */
    uint64_t fault_count;   /* since the segment started */
};

struct tp_shadow_memory {
    struct tp_guest_state guest;
    struct tp_shadow_report report;
    uint64_t program_start, program_end;       /* all of the shadow's own addresses */
    uint64_t deadline_ns, process_deadline_ns; /* for `report.guest_ns` and `report.process_ns` */
    uint64_t generation; /* a new value at TP_SHADOW_START discards all copied pages */
    uint32_t region_count;
    struct tp_module_slot modules[TP_MAX_MODULE_COUNT];
    struct tp_region regions[TP_MAX_REGION_COUNT]; /* sorted by address */
    /* Generated code at `guest.target` as the shadow sees it, or a page of the vDSO's data. */
    uint8_t transfer[TP_PAGE_BYTES];
    /* All entry points for indirect branches, with open addressing; at most half full. */
    struct tp_entry entries[1 << TP_ENTRY_TABLE_BITS];
    /* Addresses of entry points, each of which checks that it is the target. */
    uint64_t lookup_cache[TP_LOOKUP_CACHE_SIZE];
    /* For each executed block: its index, then its payload. */
    alignas(TP_PAGE_BYTES) uint32_t trace[TP_TRACE_WORD_COUNT];
    uint8_t trace_guard[TP_PAGE_BYTES];
    uint8_t code[TP_CODE_CACHE_BYTES];
};

/* Returns NULL if `address` is in none of the sorted `regions`. */
static inline const struct tp_region *tp_regions_find(const struct tp_region *regions,
                                                      uint32_t count, uint64_t address)
{
    for (uint32_t low = 0, high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (address < regions[middle].start)
            high = middle;
        else if (address >= regions[middle].end)
            low = middle + 1;
        else
            return &regions[middle];
    }
    return nullptr;
}

/* Identifies code independently of where its module is loaded. Never 0. */
static inline uint64_t tp_code_key_create(uint32_t module_index, uint32_t offset)
{
    return (uint64_t)(module_index + 1) << 32 | offset;
}

/* Returns the entry with `key` or the free one for it; any entry if the table is corrupt. */
static inline struct tp_entry *tp_entry_table_find(struct tp_shadow_memory *memory, uint64_t key)
{
    constexpr uint64_t size = 1 << TP_ENTRY_TABLE_BITS;
    uint64_t index = key * 0x9e3779b97f4a7c15 >> (64 - TP_ENTRY_TABLE_BITS);
    for (uint64_t last = index + size; index < last; index++)
        if (memory->entries[index % size].key == key || !memory->entries[index % size].key)
            break;
    return &memory->entries[index % size];
}

#endif
