#include "synth.h"

int32_t saw(uint32_t phase)
{
    return (int32_t)(phase >> 16) - 32768;
}

int32_t square(uint32_t phase)
{
    return phase >> 31 ? 32767 : -32768;
}
