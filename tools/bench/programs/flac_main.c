/* usage: flac SEED CLIP_COUNT
 * Encodes synthetic audio with libFLAC at several settings, and prints a hash of each stream. The
 * encoder's verification decodes every frame, so the decoder runs too. */
#include <FLAC/stream_encoder.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAME_COUNT = 30000,
    CHANNEL_COUNT = 2
};

static uint32_t random_state;

/* Returns a value in [0, 1). */
static double draw_uniform(void)
{
    random_state = (random_state * 1664525U) + 1013904223U;
    return (random_state >> 8) / 16777216.0;
}

/* Each channel is a noisy resonator, and the second also has half of the first. */
static void generate_clip(FLAC__int32 *samples, unsigned bits_per_sample)
{
    double limit = (1 << (bits_per_sample - 1)) - 1;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        double feedback = 1.5 + (0.45 * draw_uniform()), previous = 0, current = 0;
        for (int frame = 0; frame < FRAME_COUNT; frame++) {
            double next = (feedback * current) - (0.98 * previous) + ((draw_uniform() - 0.5) / 200);
            double value = (next * limit) + (channel ? samples[frame * CHANNEL_COUNT] / 2.0 : 0);
            samples[(frame * CHANNEL_COUNT) + channel] = (int)(fabs(value) < limit ? value : limit);
            previous = current;
            current = next;
        }
    }
}

static FLAC__StreamEncoderWriteStatus hash_bytes(const FLAC__StreamEncoder *encoder,
                                                 const FLAC__byte *bytes, size_t size,
                                                 uint32_t sample_count, uint32_t frame,
                                                 void *context)
{
    (void)encoder, (void)sample_count, (void)frame;
    uint32_t *hash = context;
    for (size_t i = 0; i < size; i++)
        *hash = (*hash * 31) + bytes[i];
    return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

static int encode_clip(unsigned level, unsigned bits_per_sample)
{
    static FLAC__int32 samples[FRAME_COUNT * CHANNEL_COUNT];
    generate_clip(samples, bits_per_sample);
    uint32_t hash = 0;
    FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
    FLAC__stream_encoder_set_verify(encoder, true);
    FLAC__stream_encoder_set_compression_level(encoder, level);
    FLAC__stream_encoder_set_bits_per_sample(encoder, bits_per_sample);
    int is_encoded = !FLAC__stream_encoder_init_stream(encoder, hash_bytes, 0, 0, 0, &hash) &&
                     FLAC__stream_encoder_process_interleaved(encoder, samples, FRAME_COUNT) &&
                     FLAC__stream_encoder_finish(encoder);
    FLAC__stream_encoder_delete(encoder);
    printf("%08x\n", hash);
    return is_encoded;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    random_state = (uint32_t)atoi(argv[1]);
    static const unsigned levels[] = {2, 5, 8};
    for (int clip = 0; clip < atoi(argv[2]); clip++)
        if (!encode_clip(levels[clip % 3], clip % 2 ? 24 : 16))
            return 1;
    return 0;
}
