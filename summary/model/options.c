#include "summary/model/options.h"

struct tp_options tp_options_default(void)
{
    return (struct tp_options){.overwrite = true,
                               .match_stale = true,
                               .min_confidence = 50,
                               .max_promotions = 4,
                               .inline_growth = 50,
                               .hint_tolerance = 5};
}
