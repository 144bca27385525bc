/* The layout of a baseline file: a header, a sorted table of rows, and the entries to which the
 * rows refer by offset. Each entry has its own checksum, so opening the file reads only the header.
 */
#ifndef TP_SUMMARY_MATCH_BASELINE_FORMAT_H
#define TP_SUMMARY_MATCH_BASELINE_FORMAT_H

#define TP_BASELINE_MAGIC "TPBASE\r\n"

enum {
    TP_BASELINE_WORD_BYTES = 8,
    TP_BASELINE_HEADER_BYTES = 4 * TP_BASELINE_WORD_BYTES, /* magic, version, rows, file size */
    TP_BASELINE_ROW_BYTES = 2 * TP_BASELINE_WORD_BYTES,    /* key, offset of the entry */
    TP_BASELINE_LOCATION_MIN_BYTES = 9,
    TP_BASELINE_HAS_CALLEE = 0x80, /* in a location's kind byte */
};

#endif
