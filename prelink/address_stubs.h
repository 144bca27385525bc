/* Address stubs prove to a backend that the link defines a promotion target.
 *
 * A promoted call takes its target's address. If the target is only declared, that can change
 * pointer equality, or fail at link or load time, and a backend cannot see the linker's symbol
 * resolution. So the defining module gets a stub, a tiny function that returns the address, and the
 * calling module lists the stub among its imports. The thin link imports it only if the link
 * includes the defining module. Postlink reads the stubs and erases them.
 *
 * A calling module knows a renamed function only by its GUID in the profile, which the thin link
 * cannot resolve. The function's stub therefore lists it among its own imports.
 *
 * Both functions depend only on a prelink summary's results, and allocate in `arena`. */
#ifndef TP_PRELINK_ADDRESS_STUBS_H
#define TP_PRELINK_ADDRESS_STUBS_H

#include "summary/model/summary.h"

/* A stub's name is this prefix, the target's canonical GUID in the profile, and `.renamed` if the
 * target had another name there. */
#define TP_ADDRESS_STUB_PREFIX "thinprof.address."

struct tp_address_stub {
    const char *name;     /* NULL if the function needs no stub */
    bool returns_address; /* false if no other module can call the function indirectly */
    bool imports_target;
};

struct tp_address_stub tp_address_stub_describe(struct tp_arena *arena,
                                                const struct tp_function *function);

/* The imports of `function`, and the stubs of each one that may be the target of an indirect call.
 */
const uint64_t *tp_address_stubs_extend_imports(struct tp_arena *arena,
                                                const struct tp_function *function,
                                                uint32_t *guid_count);

#endif
