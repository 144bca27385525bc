/* The warnings of a link whose profile is missing, or seems to be of another program. Each is
 * printed to standard error at most once for a link. */
#ifndef TP_TOOLS_COMMAND_BACKEND_PROFILE_WARNINGS_H
#define TP_TOOLS_COMMAND_BACKEND_PROFILE_WARNINGS_H

#include "tools/command/backend/link_summaries.h"
#include "tools/command/backend/lld_args.h"
#include "tools/command/launcher/build_config.h"

/* Warns if the link of `program` has no profile, but some of its modules were compiled with one. */
void tp_profile_warnings_check_presence(const struct tp_link_summaries *summaries,
                                        const char *program);

/* Warns if under 1% of the samples belong to `program`, unless the libraries and objects of
 * `command` have that share, or the program has no more functions than the profile. `summaries`
 * must cover all of the link's modules. Fails only if the index cannot be opened. */
enum tp_status tp_profile_warnings_check_coverage(const struct tp_build_config *config,
                                                  const struct tp_link_summaries *summaries,
                                                  const struct tp_lld_command *command,
                                                  const char *program, struct tp_error *err);

#endif
