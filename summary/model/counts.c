#include "summary/model/counts.h"

/* Flows are written unscaled, so that weights can be read as counts, unless rounding would distort
 * the smallest one. It is then scaled up to MIN_PRECISE_WEIGHT, by at most MAX_PRECISION_SCALE. */
constexpr double MIN_PRECISE_WEIGHT = 16.0;
constexpr double MAX_PRECISION_SCALE = 16384.0;
/* The largest weight is at least this, so that a zero flow, written as 1, remains unlikely. */
constexpr double MIN_LARGEST_WEIGHT = 64.0;

void tp_weights_scale_flows(const double *flows, uint32_t flow_count, uint32_t *weights)
{
    double sum = 0;
    double min_flow = MIN_PRECISE_WEIGHT;
    double max_flow = 0;
    for (uint32_t i = 0; i < flow_count; i++) {
        sum += flows[i];
        min_flow = TP_MIN(min_flow, flows[i]);
        max_flow = TP_MAX(max_flow, flows[i]);
    }
    double scale = 1;
    while (min_flow * scale < MIN_PRECISE_WEIGHT && scale < MAX_PRECISION_SCALE)
        scale *= 2;
    if (max_flow > 0 && max_flow * scale < MIN_LARGEST_WEIGHT)
        scale = MIN_LARGEST_WEIGHT / max_flow;
    /* LLVM's passes sum a branch's weights in 32 bits. */
    double max_sum = (double)UINT32_MAX - 2.0 * flow_count;
    if (sum * scale > max_sum)
        scale = max_sum / sum;
    for (uint32_t i = 0; i < flow_count; i++)
        weights[i] = (uint32_t)TP_MAX(tp_count_round(flows[i] * scale), 1);
    if (tp_weights_match_expect_hint(weights, flow_count))
        for (uint32_t i = 0; i < flow_count; i++)
            weights[i] *= 2;
}
