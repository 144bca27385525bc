/* Replaces libFuzzer's main() in an ordinary build: runs a fuzz target on each file argument. */
#include "io/base/file.h"

#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct corpus {
    struct tp_arena *arena;
    char **paths;
};

static enum tp_status replay_corpus(void *context, struct tp_error *err)
{
    const struct corpus *corpus = context;
    for (char **path = corpus->paths; *path; path++) {
        struct tp_span bytes;
        enum tp_status status = tp_file_read(corpus->arena, *path, &bytes, err);
        if (status != TP_OK)
            return status;
        fprintf(stderr, "%s\n", *path);
        /* A copy, so that AddressSanitizer knows where it ends. */
        LLVMFuzzerTestOneInput(TP_COPY(corpus->arena, uint8_t, bytes.data, bytes.size), bytes.size);
    }
    return TP_OK;
}

int main(int argc, char **argv)
{
    struct corpus corpus = {tp_arena_new(), argv + 1};
    struct tp_error err = {"this fuzz target has no corpus"};
    bool passed = argc > 1 && tp_arena_guard(corpus.arena, replay_corpus, &corpus, &err) == TP_OK;
    if (!passed)
        fprintf(stderr, "%s\n", err.message);
    tp_arena_free(corpus.arena);
    return !passed;
}
