/* usage: jpeg SEED IMAGE_COUNT
 * Compresses synthetic images with libjpeg-turbo at several settings, decompresses them, and prints
 * a hash of each result. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum {
    WIDTH = 512,
    HEIGHT = 384,
    ROW_BYTES = WIDTH * 3
};

static uint32_t random_state;
static JSAMPLE pixels[HEIGHT][ROW_BYTES];

static int draw(int limit)
{
    random_state = (random_state * 1664525U) + 1013904223U;
    return (int)((random_state >> 8) % (uint32_t)limit);
}

/* Rectangles of gradients, each with its own amount of noise. */
static void generate_image(void)
{
    for (int rectangle = 0; rectangle < 12; rectangle++) {
        int top = rectangle ? draw(HEIGHT) : 0, left = rectangle ? draw(WIDTH) * 3 : 0;
        int base[] = {draw(160), draw(160), draw(160)}, noise_mask = (1 << draw(6)) - 1;
        for (int y = top; y < HEIGHT; y++)
            for (int x = left; x < ROW_BYTES; x++)
                pixels[y][x] = (JSAMPLE)(base[x % 3] + ((x + y) / 32) + (draw(256) & noise_mask));
    }
}

static void compress_image(int setting, unsigned char **bytes, unsigned long *size)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, bytes, size);
    codec.image_width = WIDTH;
    codec.image_height = HEIGHT;
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, 70 + draw(26), TRUE);
    codec.optimize_coding = setting == 1;
    if (setting == 1)
        codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
    if (setting == 2)
        jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < HEIGHT; y++)
        jpeg_write_scanlines(&codec, &(JSAMPROW){pixels[y]}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
}

/* Returns a hash of the pixels. */
static uint32_t decompress_image(const unsigned char *bytes, unsigned long size)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, bytes, size);
    jpeg_read_header(&codec, TRUE);
    jpeg_start_decompress(&codec);
    uint32_t hash = 0;
    for (int y = 0; y < HEIGHT; y++) {
        jpeg_read_scanlines(&codec, &(JSAMPROW){pixels[y]}, 1);
        for (int x = 0; x < ROW_BYTES; x++)
            hash += pixels[y][x] * (uint32_t)(x + y);
    }
    jpeg_finish_decompress(&codec);
    jpeg_destroy_decompress(&codec);
    return hash;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    random_state = (uint32_t)atoi(argv[1]);
    for (int image = 0; image < atoi(argv[2]); image++) {
        generate_image();
        for (int setting = 0; setting < 3; setting++) {
            unsigned char *bytes = NULL;
            unsigned long size = 0;
            compress_image(setting, &bytes, &size);
            printf("%lu %08x\n", size, decompress_image(bytes, size));
            free(bytes);
        }
    }
    return 0;
}
