/* A small synthesiser in four modules. Its hot loop calls through a pointer into another module,
 * and calls one function from two places where it behaves in opposite ways. */
#ifndef SYNTH_H
#define SYNTH_H

#include <stddef.h>
#include <stdint.h>

/* The level of a wave, from -32768 to 32767, at a phase that wraps around once per period. */
typedef int32_t wave_function(uint32_t phase);

wave_function saw, square;

struct voice {
    wave_function *wave;
    uint32_t phase, pitch;
    int32_t drive;
};

struct meter {
    uint64_t clipped;
};

int32_t limit(struct meter *meter, int32_t level);

/* Adds an overdriven voice to a block of frames. */
void play(struct voice *voice, struct meter *meter, int32_t *block, size_t frames);

/* Empties the block, and returns a checksum of what it would sound like. */
uint64_t master(struct meter *meter, int32_t *block, size_t frames);

#endif
