/* usage: synth VOICES BLOCKS */
#include "synth.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES = 1024
};

static int32_t block[FRAMES];
static struct meter meter;

int main(int argc, char **argv)
{
    uint32_t nvoices = argc == 3 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
    struct voice *voices = nvoices ? calloc(nvoices, sizeof *voices) : NULL;
    if (!voices)
        return 2;
    for (uint32_t i = 0; i < nvoices; i++)
        voices[i] = (struct voice){.wave = i ? saw : square, .pitch = 200003 * (i + 2), .drive = 4};

    uint64_t checksum = 0;
    for (long blocks = strtol(argv[2], NULL, 10); blocks > 0; blocks--) {
        for (uint32_t i = 0; i < nvoices; i++)
            play(&voices[i], &meter, block, FRAMES);
        checksum += master(&meter, block, FRAMES);
    }
    printf("checksum %" PRIu64 ", clipped %" PRIu64 "\n", checksum, meter.clipped);
    free(voices);
    return 0;
}
