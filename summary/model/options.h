/* The user's options that change what a stage does. Each summary stores those it was made with. */
#ifndef TP_SUMMARY_MODEL_OPTIONS_H
#define TP_SUMMARY_MODEL_OPTIONS_H

#include "io/base/span.h"

#include <stdint.h>

struct tp_options {
    bool overwrite;          /* postlink replaces existing weights */
    bool match_stale;        /* match the profile to source that has changed */
    uint32_t min_confidence; /* percent below which a stale match is dropped */
    uint32_t max_promotions; /* promoted targets per indirect call */
    uint32_t inline_growth;  /* percent by which one stage's inlining may grow a module */
    uint32_t
        hint_tolerance; /* percent of executions that may contradict a hint without a warning */
    /* Function names, one per line. If `only` is not empty, no other function is annotated. */
    struct tp_span only, exclude;
};

struct tp_options tp_options_default(void);

#endif
