/* How the backend program reports on a job to the command. It writes the file OUTPUT.messages when
 * the job ends. Each record is one byte of `enum tp_backend_message_kind`, a text and a NUL. */
#ifndef TP_TOOLS_PLUGIN_INTERFACE_BACKEND_MESSAGES_H
#define TP_TOOLS_PLUGIN_INTERFACE_BACKEND_MESSAGES_H

#include <stdint.h>

#define TP_BACKEND_MESSAGES_SUFFIX ".messages"

/* In a job that has an import digest, a symbol that was promoted in the job's module N, for N > 0,
 * ends in ".llvm." and this number plus N. The command replaces that with the module's real hash.
 */
constexpr uint64_t TP_PLACEHOLDER_BASE = 7'450'000'000'000'000'000;

enum tp_backend_message_kind : char {
    TP_BACKEND_ERROR = 'e',
    TP_BACKEND_WARNING = 'w',
    TP_BACKEND_REMARK = 'r',        /* or a note */
    TP_BACKEND_IMPORT_DIGEST = 'd', /* see tools/plugin/llvm/backend/import_digest.h */
    /* Added by the command: what LLVM printed directly, for any job of the same process. */
    TP_BACKEND_RAW_OUTPUT = 'o',
    /* No text. The object depends on inputs that no key covers, or the job has side effects. */
    TP_BACKEND_UNCACHEABLE = 'u'
};

/* Postlink adds this named metadata to a module whose code a layout relink may generate again. Its
 * operand lists the names that were looked up in the layout index. The backend program then writes
 * the optimised module to a file with this suffix, and later resumes it with this pass. */
#define TP_RESUMABLE_METADATA "thinprof.resumable"
#define TP_BACKEND_OPTIMIZED_SUFFIX ".optimized"
#define TP_RESUME_PASS_NAME "thinprof-layout"

#endif
