/* Lists what a stage has read from a profile, for tools that explain or predict cache misses. */
#ifndef TP_IO_INDEX_QUERY_LIST_H
#define TP_IO_INDEX_QUERY_LIST_H

#include "io/index/access_log.h"

struct tp_lookup;

enum tp_query_subject {
    TP_QUERY_SUBJECT_RECORD, /* the samples of the function `guid` */
    TP_QUERY_SUBJECT_NAME,   /* whether and how the profile has the symbol `name` */
    TP_QUERY_SUBJECT_THRESHOLDS,
    TP_QUERY_SUBJECT_FLAGS,
    TP_QUERY_SUBJECT_OTHER
};

struct tp_listed_query {
    enum tp_query_subject subject;
    uint64_t guid;       /* of a record */
    struct tp_span name; /* empty if it is unknown */
    uint64_t query_hash, result_hash;
};

/* The distinct queries so far, which live as long as `lookup`. */
const struct tp_listed_query *tp_lookup_list_queries(struct tp_lookup *lookup,
                                                     uint32_t *query_count);

/* The log through which `lookup` reads its index. */
struct tp_access_log *tp_lookup_get_access_log(struct tp_lookup *lookup);

#endif
