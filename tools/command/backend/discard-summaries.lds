/* Keeps postlink's summaries out of a link's output, without changing its layout. */
OVERWRITE_SECTIONS { /DISCARD/ : { *(.thinprof.summaries) } }
