/* Collects the summaries of a link's native objects: those compiled without LTO, and fat ones.
 * Their section has SHF_EXCLUDE, so it must be read from the inputs. The linker's trace says which
 * files and archive members those are. */
#ifndef TP_TOOLS_COMMAND_BACKEND_NATIVE_SUMMARIES_H
#define TP_TOOLS_COMMAND_BACKEND_NATIVE_SUMMARIES_H

#include "tools/command/backend/link_summaries.h"

/* `trace` has an input on each line, as PATH, ARCHIVE(MEMBER) or (ARCHIVE)MEMBER. Other lines are
 * ignored. Call this after adding LTO's modules: the native code of a fat object is left out if its
 * bitcode is among them. Fails if a section is corrupt. */
enum tp_status tp_native_summaries_add_traced(struct tp_link_summaries *summaries,
                                              struct tp_span trace, struct tp_error *err);

/* The same for the link that `lld_command` has performed. It runs that again, as far as symbol
 * resolution, and so must be called under tp_interrupt_guard(). */
enum tp_status tp_native_summaries_add_from_lld(struct tp_link_summaries *summaries,
                                                const struct tp_args *lld_command,
                                                struct tp_error *err);

#endif
