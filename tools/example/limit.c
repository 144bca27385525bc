#include "synth.h"

int32_t limit(struct meter *meter, int32_t level)
{
    if (level < -32767 || level > 32767) {
        meter->clipped++;
        return level < 0 ? -32767 : 32767;
    }
    return level;
}
