#include "io/profile/read.h"

#include "io/base/pages.h"
#include "io/profile/formats.h"
#include "io/profile/sample_merger.h"

#include <regex.h>
#include <stdcountof.h>

#define BYTES(literal) {literal, sizeof(literal) - 1}

static const char instrumentation_profile[] =
    "an instrumentation profile, not a sample profile; pass it to clang's -fprofile-use, or record "
    "a sample profile with 'thinprof record'";
static const char perf_data[] = "a perf.data recording, not a sample profile; convert it with "
                                "'thinprof record -o PROFILE --perf-data FILE'";
static const char gcov_profile[] =
    "a profile in GCC's gcov format, which thinprof does not read; generate it with llvm-profgen "
    "or create_llvm_prof, or convert it with 'llvm-profdata merge --sample'";
static const char object_file[] =
    "a program or an object file, not a sample profile; record one with 'thinprof record'";

static const struct {
    struct tp_span magic;
    const char *description;
} other_formats[] = {
    {BYTES("\xfflprofi\x81"), instrumentation_profile},
    {BYTES("\x81rforpl\xff"), instrumentation_profile},
    {BYTES("\x81Rforpl\xff"), instrumentation_profile},
    {BYTES("\xfflprofr\x81"), instrumentation_profile},
    {BYTES("\xfflprofR\x81"), instrumentation_profile},
    {BYTES("\x81rforpm\xff"), "a memory profile, not a sample profile; pass it to llvm-profdata"},
    {BYTES("PERFILE2"), perf_data},
    {BYTES("2ELIFREP"), perf_data},
    {BYTES("adcg"), gcov_profile},
    {BYTES("gcda"), gcov_profile},
    {BYTES("oncg"), gcov_profile},
    {BYTES("\177ELF"), object_file},
    {BYTES("BC\xc0\xde"), object_file},
    {BYTES("\x1f\x8b"), "compressed with gzip; decompress it first"},
    {BYTES("\3757zXZ"), "compressed with xz; decompress it first"},
    {BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd; decompress it first"},
    {BYTES("BZh9"), "compressed with bzip2; decompress it first"},
    {BYTES("PK\3\4"), "a zip archive; extract the profile first"},
    {BYTES("version https://git-lfs"), "a Git LFS pointer, not the profile; run 'git lfs pull'"},
};

static bool header_contains(struct tp_span bytes, const char *text)
{
    return memmem(bytes.data, TP_MIN(bytes.size, TP_HEADER_SEARCH_BYTES), text, strlen(text));
}

/* Recognizes side-band events, branch records, a time stamp followed by an event, or a bare list of
 * addresses. */
static bool is_perf_script(struct tp_span bytes)
{
    static const char pattern[] = "PERF_RECORD_|0x[0-9a-f]+/0x[0-9a-f]+/| [0-9]+\\.[0-9]{6,9}: |"
                                  "^ +([0-9]+ +)?[0-9a-f]{6,16}( [^:]+\\(/.*\\))?$";
    char header[TP_HEADER_SEARCH_BYTES + 1] = {};
    memcpy(header, bytes.data, TP_MIN(bytes.size, TP_HEADER_SEARCH_BYTES));
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE) != 0)
        return false;
    bool is_match = regexec(&regex, header, 0, nullptr, 0) == 0;
    regfree(&regex);
    return is_match;
}

/* Describes a file that is not a sample profile. Returns NULL if its format is unknown. */
static const char *describe_other_format(struct tp_span bytes)
{
    for (size_t i = 0; i < countof(other_formats); i++) {
        struct tp_span magic = other_formats[i].magic;
        if (bytes.size >= magic.size && memcmp(bytes.data, magic.data, magic.size) == 0)
            return other_formats[i].description;
    }
    if (header_contains(bytes, "# Func Hash:") ||
        header_contains(bytes, "# IR level Instrumentation"))
        return instrumentation_profile;
    if (is_perf_script(bytes))
        return "the output of 'perf script', not a sample profile; convert it with "
               "'thinprof record -o PROFILE --perf-data FILE'";
    return nullptr;
}

static enum tp_status fail_empty(struct tp_input input, struct tp_error *err)
{
    return tp_fail(err, TP_CORRUPT,
                   "%s: the profile is empty; check that the recording has samples, and that the "
                   "profiled program has debug information",
                   input.name);
}

static enum tp_status read_any_format(struct tp_profile *profile, struct tp_packer *packer,
                                      struct tp_input input, enum tp_input_use use,
                                      struct tp_error *err)
{
    if (tp_binary_profile_has_magic(input.bytes))
        return tp_binary_profile_read(profile, packer, input, use, err);
    enum tp_status status = tp_text_profile_read(profile, packer, input, use, err);
    /* Only after a failure, since a text profile may begin with any name. */
    const char *description = status == TP_OK ? nullptr : describe_other_format(input.bytes);
    return description ? tp_fail(err, TP_UNSUPPORTED, "%s: this is %s", input.name, description)
                       : status;
}

enum tp_status tp_profile_read_packed(struct tp_arena *arena, struct tp_input input,
                                      enum tp_input_use use, struct tp_profile **profile,
                                      struct tp_packed_samples *samples, struct tp_error *err)
{
    *profile = tp_profile_new(arena);
    struct tp_packer packer = tp_packer_create(arena);
    enum tp_status status =
        input.bytes.size ? read_any_format(*profile, &packer, input, use, err) : TP_OK;
    if (status != TP_OK)
        return status;
    if (use == TP_INPUT_DISCARD) /* also the sections that were skipped */
        tp_pages_discard(input.bytes.data, input.bytes.size);
    *samples = tp_packer_finish(&packer);
    return tp_packed_samples_get_root(samples).child_count ? TP_OK : fail_empty(input, err);
}

static void unpack_root(struct tp_profile *profile)
{
    profile->root = tp_function_samples_unpack(profile->arena, &profile->packed_samples);
    tp_packed_samples_free(&profile->packed_samples);
}

static void store_samples(struct tp_profile *profile, struct tp_packed_samples samples)
{
    tp_packed_samples_normalize(profile->arena, &samples, UINT64_MAX);
    profile->packed_samples = samples;
}

enum tp_status tp_profile_parse_packed(struct tp_arena *arena, struct tp_input input,
                                       struct tp_profile **profile, struct tp_error *err)
{
    struct tp_packed_samples samples = {};
    enum tp_status status =
        tp_profile_read_packed(arena, input, TP_INPUT_KEEP, profile, &samples, err);
    if (status == TP_OK)
        store_samples(*profile, samples);
    return status;
}

enum tp_status tp_profile_read(struct tp_arena *arena, struct tp_input input,
                               struct tp_profile **profile, struct tp_error *err)
{
    enum tp_status status = tp_profile_parse_packed(arena, input, profile, err);
    if (status == TP_OK)
        unpack_root(*profile);
    return status;
}

enum tp_status tp_profile_read_file(struct tp_arena *arena, const char *path,
                                    struct tp_input *input, struct tp_error *err)
{
    input->name = path;
    enum tp_status status = tp_file_read(arena, path, &input->bytes, err);
    if (status == TP_TOO_LARGE)
        return tp_fail(err, status,
                       "%s: larger than the limit of 8 GiB; trim it with llvm-profdata merge "
                       "--sample --output-size-limit",
                       path);
    return status;
}

enum tp_status tp_profile_load_packed(struct tp_arena *arena, const char *path,
                                      struct tp_profile **profile, struct tp_error *err)
{
    struct tp_arena *input_arena = tp_arena_new_child(arena);
    struct tp_input input;
    struct tp_packed_samples samples = {};
    enum tp_status status = tp_profile_read_file(input_arena, path, &input, err);
    if (status == TP_OK)
        status = tp_profile_read_packed(arena, input, TP_INPUT_DISCARD, profile, &samples, err);
    tp_arena_free(input_arena);
    if (status == TP_OK)
        store_samples(*profile, samples);
    return status;
}

enum tp_status tp_profile_load(struct tp_arena *arena, const char *path,
                               struct tp_profile **profile, struct tp_error *err)
{
    enum tp_status status = tp_profile_load_packed(arena, path, profile, err);
    if (status == TP_OK)
        unpack_root(*profile);
    return status;
}
