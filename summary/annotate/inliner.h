/* Inlines the contexts that have `should_inline`, so that each keeps its own samples, and gives
 * those that it cannot inline to their callees. Everything is planned on the initial bodies, and
 * only then applied by the host. */
#ifndef TP_SUMMARY_ANNOTATE_INLINER_H
#define TP_SUMMARY_ANNOTATE_INLINER_H

#include "summary/annotate/call_targets.h"

struct tp_inliner;

/* A call in one calling context. Its pointers are valid until the next root is planned. */
struct tp_call_instance {
    uint32_t root;  /* the function that will contain the call */
    uint32_t owner; /* the function in whose initial body the call is `site` */
    uint32_t site;
    const struct tp_body *body;             /* the initial body of `owner` */
    const struct tp_frame_samples *samples; /* of the site's frame */
    struct tp_decision decision;            /* with its inline stack hash, caller and location */
    bool in_beneficial_copy;                /* it is in a body that was inlined by benefit alone */
};

/* The decisions that belong to the stage. Each callback gets `self`. */
struct tp_inline_policy {
    void *self;
    /* Decides which of `targets` to promote, and passes each to tp_inliner_submit(). */
    void (*visit_indirect_call)(void *self, struct tp_inliner *inliner,
                                const struct tp_call_instance *call,
                                struct tp_call_targets targets);
    /* Leaves a context to a later stage, since its callee has no body here. May be NULL. */
    void (*defer_context)(void *self, const struct tp_call_instance *call);
    /* Whether to inline `call` even without a hot context. Its callee has a body, which adds `size`
     * instructions, and may be the root. NULL means never. */
    bool (*is_beneficial)(struct tp_run *run, const struct tp_call_instance *call, uint64_t size);
    /* Per function: the module's direct calls to it, which the inliner updates. NULL if unknown. */
    uint32_t *direct_call_counts;
};

/* Sets every function's decisions, and has the host apply them. */
void tp_inliner_run(struct tp_run *run, const struct tp_inline_policy *policy);

/* Queues `call->decision`, which is about one target. If that has a hot context and the call is or
 * becomes direct, the inliner also decides whether to inline it. */
void tp_inliner_submit(struct tp_inliner *inliner, const struct tp_call_instance *call);

#endif
