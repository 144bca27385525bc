#include "io/profile/recording_quality.h"

#include "io/base/count.h"

/* What 250 and 50 windows of equal weight give. */
static constexpr double MAX_GOOD_ERROR_PERCENT = 3.2;
static constexpr double MAX_FAIR_ERROR_PERCENT = 7.1;

/* Below this, the run has executed little more than its start-up. */
static constexpr uint64_t MIN_INSTRUCTION_COUNT = 1'000'000;

struct tp_recording_quality tp_recording_get_quality(const struct tp_recording_section *section)
{
    uint64_t instruction_count = section->estimated_instruction_count;
    double error_percent =
        100 * (double)section->error_instruction_count / (double)TP_MAX(instruction_count, 1U);
    if (instruction_count < MIN_INSTRUCTION_COUNT)
        return (struct tp_recording_quality){
            "low", "the run was very short; use a typical workload, or add runs with --append",
            error_percent};
    if (error_percent <= MAX_GOOD_ERROR_PERCENT)
        return (struct tp_recording_quality){"good", nullptr, error_percent};
    return (struct tp_recording_quality){error_percent <= MAX_FAIR_ERROR_PERCENT ? "fair" : "low",
                                         "record for longer, or add runs with --append",
                                         error_percent};
}
