/* Seeded random summaries that use every field, and their comparison. */
#ifndef TP_TESTS_SUPPORT_SUMMARIES_H
#define TP_TESTS_SUPPORT_SUMMARIES_H

#include "summary/model/summary.h"

struct tp_summary *make_random_summary(struct tp_arena *arena, uint64_t seed);

/* Returns an encoded summary's columns, without their envelope and compression. */
struct tp_span decompress_columns(struct tp_arena *arena, struct tp_span bytes);

/* Fails the test unless every stored field is the same. */
void assert_summaries_equal(const struct tp_summary *a, const struct tp_summary *b);

#endif
