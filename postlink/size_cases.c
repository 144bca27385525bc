/* Cases are chosen greedily, by their share of the calls that earlier cases leave.
 *
 * Two overlapping accesses of N bytes cover any size from N to 2N, so one case can take a whole
 * range. libc's functions branch on the same ranges, so such a test is no harder to predict. */
#include "postlink/size_cases.h"

#include "postlink/params.h"
#include "summary/model/counts.h"

struct candidate {
    struct tp_size_case size_case;
    double count;
};

static struct candidate make_candidate(const struct tp_size_histogram *histogram,
                                       uint32_t min_bytes, uint32_t max_bytes)
{
    uint32_t access_bytes = TP_MAX_ACCESS_BYTES;
    while (access_bytes > min_bytes)
        access_bytes /= 2;
    struct candidate candidate = {{min_bytes, max_bytes, access_bytes, {}}, 0};
    for (uint32_t size = min_bytes; size <= max_bytes; size++)
        candidate.count += histogram->counts[size];
    return candidate;
}

static struct candidate choose_more_frequent(struct candidate first, struct candidate second)
{
    return second.count > first.count ? second : first;
}

static struct candidate find_best_case(const struct tp_size_histogram *histogram,
                                       bool allows_ranges)
{
    struct candidate single = {}, range = {};
    for (uint32_t size = 0; size <= TP_MAX_CASE_BYTES; size++)
        single = choose_more_frequent(single, make_candidate(histogram, size, size));
    for (uint32_t size = 1; allows_ranges && size <= TP_MAX_ACCESS_BYTES; size *= 2)
        range = choose_more_frequent(range, make_candidate(histogram, size, 2 * size));
    return single.count >= range.count * tp_postlink_params.min_single_size_fraction ? single
                                                                                     : range;
}

struct tp_size_cases tp_size_cases_choose(struct tp_size_histogram histogram, double min_count,
                                          bool allows_ranges)
{
    const double min_fraction = allows_ranges ? tp_postlink_params.min_write_case_fraction
                                              : tp_postlink_params.min_compare_case_fraction;
    struct tp_size_cases cases = {};
    while (cases.count < TP_MAX_SIZE_CASES) {
        struct candidate best = find_best_case(&histogram, allows_ranges);
        if (!(best.count > 0) ||
            best.count < TP_MAX(min_count, histogram.total_count * min_fraction))
            break;
        histogram.total_count = TP_MAX(histogram.total_count - best.count, 0);
        tp_weights_scale_flows((double[]){best.count, histogram.total_count}, 2,
                               best.size_case.weights);
        for (uint32_t size = best.size_case.min_bytes; size <= best.size_case.max_bytes; size++)
            histogram.counts[size] = 0;
        cases.items[cases.count++] = best.size_case;
    }
    return cases;
}
