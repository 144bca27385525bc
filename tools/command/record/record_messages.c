#include "tools/command/record/record_messages.h"

#include "io/base/path.h"
#include "tools/command/launcher/process.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Of hardware samples; the benchmark's sparse profiles correspond to about 10,000. */
static constexpr uint64_t GOOD_SAMPLE_COUNT = 10'000;

enum {
    COUNT_TEXT_BYTES = 32
};

static const char *format_count(char text[static COUNT_TEXT_BYTES], double count)
{
    if (count >= 1e9)
        snprintf(text, COUNT_TEXT_BYTES, "%.1f billion", count / 1e9);
    else if (count >= 1e6)
        snprintf(text, COUNT_TEXT_BYTES, "%.1f million", count / 1e6);
    else
        snprintf(text, COUNT_TEXT_BYTES, "%.0f", count);
    return text;
}

static double get_instruction_count(const struct tp_trace_statistics *statistics)
{
    return statistics->exact_instruction_count + statistics->sampled_instruction_count;
}

void tp_record_print_method(bool uses_hardware, bool is_automatic)
{
    if (uses_hardware)
        fputs("thinprof: recording with perf, from the processor's branch records\n", stderr);
    else
        fprintf(stderr, "thinprof: recording by tracing%s\n",
                is_automatic ? ", since perf has no branch records here" : "");
}

void tp_record_print_progress(const struct tp_trace_statistics *statistics, int64_t elapsed_ns)
{
    char text[COUNT_TEXT_BYTES];
    fprintf(stderr, "thinprof: %.0f s: %s instructions covered, %" PRIu64 " windows sampled\n",
            (double)elapsed_ns / 1e9, format_count(text, get_instruction_count(statistics)),
            statistics->window_count);
}

void tp_record_warn_about_gaps(struct tp_arena *arena, const struct tp_trace_statistics *statistics)
{
    if (statistics->conflict_count > 0)
        tp_warning_print(nullptr, "detached from a process that is set-user-ID or uses ptrace "
                                  "itself; the profile may lack its later execution");
    /* Single failures are threads that exit at that moment. */
    uint64_t failure_count = statistics->denied_count + statistics->lost_segment_count;
    if (failure_count > 10 + statistics->window_count / 10)
        tp_warning_print(nullptr,
                         tp_arena_printf(arena,
                                         "%" PRIu64
                                         " attempts to trace a thread failed; a process that "
                                         "changes its credentials requires CAP_SYS_PTRACE",
                                         failure_count));
}

static void print_trace_quality(const struct tp_trace_statistics *statistics,
                                struct tp_recording_quality quality)
{
    char text[COUNT_TEXT_BYTES];
    double instruction_count = get_instruction_count(statistics);
    fprintf(stderr, "thinprof: %s instructions", format_count(text, instruction_count));
    if (statistics->window_count == 0)
        fprintf(stderr, ", counted exactly%s",
                statistics->has_uncounted_time ? " but for a part too short to sample" : "");
    else
        fprintf(stderr, ": %.0f%% counted exactly, the rest estimated from %" PRIu64 " window%s",
                floor(100 * statistics->exact_instruction_count / instruction_count),
                statistics->window_count, statistics->window_count == 1 ? "" : "s");
    fprintf(stderr, ", at a cost of %.2f CPU seconds\nthinprof: quality: %s%s%s\n",
            (double)statistics->cost_ns / 1e9, quality.rating, quality.advice ? ": " : "",
            quality.advice ? quality.advice : "");
}

static void print_sample_quality(const struct tp_perf_recording *recording)
{
    bool has_branches = recording->method == TP_RECORDING_BRANCH_RECORDS;
    const char *rating = "low: address samples give poor branch weights; record by tracing instead";
    if (has_branches)
        rating = recording->sample_count >= GOOD_SAMPLE_COUNT
                     ? "good"
                     : "fair: record for longer, or add runs with --append";
    fprintf(stderr, "thinprof: %" PRIu64 " samples %s branch records\nthinprof: quality: %s\n",
            recording->sample_count, has_branches ? "with" : "without", rating);
}

static void print_next_command(struct tp_arena *arena, const struct tp_record_result *result)
{
    struct tp_args command = {.arena = arena};
    const char *arguments[] = {
        "thinprof", "cc",       "--profile", tp_path_make_absolute(arena, result->path),
        "--",       "clang-22", "-O2"};
    tp_args_append(&command, arguments, sizeof arguments / sizeof *arguments);
    fprintf(stderr, "thinprof: next, compile and link with: %s ...\n", tp_args_join(&command));
}

void tp_record_print_result(struct tp_arena *arena, const struct tp_record_result *result)
{
    const struct tp_recorded_profile *profile = result->profile;
    fprintf(stderr, "thinprof: wrote %s: %" PRIu32 " function%s from %" PRIu32 " run%s\n",
            result->path, profile->function_count, profile->function_count == 1 ? "" : "s",
            profile->run_count, profile->run_count == 1 ? "" : "s");
    if (result->recording->method == TP_RECORDING_TRACE)
        print_trace_quality(result->statistics, profile->quality);
    else
        print_sample_quality(result->recording);
    if (result->exit_signal)
        fprintf(stderr, "thinprof: the command was ended by signal %d\n", result->exit_signal);
    else if (result->exit_code)
        fprintf(stderr,
                "thinprof: the command failed with status %d, so the run may not be typical\n",
                result->exit_code);
    print_next_command(arena, result);
}
