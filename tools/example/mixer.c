#include "synth.h"

void play(struct voice *voice, struct meter *meter, int32_t *block, size_t frames)
{
    struct voice now = *voice;
    for (size_t i = 0; i < frames; i++) {
        now.phase += now.pitch;
        block[i] += limit(meter, now.wave(now.phase) * now.drive); /* mostly clips */
    }
    voice->phase = now.phase;
}

uint64_t master(struct meter *meter, int32_t *block, size_t frames)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < frames; i++) {
        checksum += (uint16_t)limit(meter, block[i] / 7); /* seldom clips */
        block[i] = 0;
    }
    return checksum;
}
