/* Parses one line of the text that `perf script` prints.
 *
 * The fields depend on perf's -F option, so they are recognized by their form. These all work:
 *
 *     4005d7 0x4005d7/0x4005e5/P/-/-/8 0x40062f/0x4005b0/P/-/-/6                 -F ip,brstack
 *     6726 564a06a53be1                                                          -F pid,ip
 *     synth 6726 5310.909012: 250000 cpu-clock:u: 564a06a53be1 main+0x2a1 (...)  the default */
#ifndef TP_TOOLS_COMMAND_RECORD_PERF_SCRIPT_H
#define TP_TOOLS_COMMAND_RECORD_PERF_SCRIPT_H

#include <stdint.h>

enum {
    TP_MAX_BRANCH_RECORDS = 128 /* twice as many as any processor has; older ones are dropped */
};

enum tp_perf_line_kind {
    TP_PERF_LINE_OTHER,
    TP_PERF_LINE_MAPPING, /* of executable code */
    TP_PERF_LINE_FORK,
    TP_PERF_LINE_EXEC,
    TP_PERF_LINE_ADDRESS_SAMPLE,
    TP_PERF_LINE_BRANCH_SAMPLE,
    TP_PERF_LINE_CALL_FRAME, /* of the preceding sample's call chain */
};

struct tp_branch_record {
    uint64_t source, target;
};

struct tp_perf_line {
    enum tp_perf_line_kind kind;
    uint32_t pid, parent_pid; /* 0 if the line has none */
    uint64_t address;         /* of a sample, or the start of a mapping */
    uint64_t size_bytes, file_offset;
    const char *path; /* borrows from the text */
    uint32_t branch_count;
    struct tp_branch_record branches[TP_MAX_BRANCH_RECORDS]; /* the newest first */
};

/* `text` is one line, which is modified. */
void tp_perf_line_parse(char *text, struct tp_perf_line *line);

#endif
