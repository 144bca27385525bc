#include "io/index/demangle.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

enum {
    RUST_HASH_BYTES = 17, /* "h" and 16 hexadecimal digits */
    CONSTRUCTOR_KIND_COUNT = 16
};

struct sink {
    struct tp_demangled_name *out;
    jmp_buf on_overflow;
};

/* Substitutions can make the text exponentially long. The callback interface allocates nothing, so
 * it is safe to jump out of. */
static void append_output(const char *text, size_t size, void *context)
{
    struct sink *sink = context;
    if (size > sizeof sink->out->text - sink->out->size)
        longjmp(sink->on_overflow, 1);
    memcpy(sink->out->text + sink->out->size, text, size);
    sink->out->size += size;
}

static bool copy_to_c_string(const char *prefix, struct tp_span mangled,
                             char string[TP_MAX_MANGLED_BYTES + 1])
{
    size_t size = strlen(prefix);
    if (!mangled.size || size + mangled.size > TP_MAX_MANGLED_BYTES)
        return false;
    memcpy(string, prefix, size);
    memcpy(string + size, mangled.data, mangled.size);
    string[size + mangled.size] = '\0';
    return true;
}

static bool run_demangler(typeof(rust_demangle_callback) *demangle, const char *prefix,
                          struct tp_span mangled, int options, struct tp_demangled_name *out)
{
    char string[TP_MAX_MANGLED_BYTES + 1];
    struct sink sink = {.out = out};
    out->size = 0;
    if (!copy_to_c_string(prefix, mangled, string))
        return false;
    if (setjmp(sink.on_overflow))
        return false;
    return demangle(string, options, append_output, &sink) != 0;
}

bool tp_name_demangle(const char *prefix, struct tp_span mangled, int options,
                      struct tp_demangled_name *out)
{
    return run_demangler(cplus_demangle_v3_callback, prefix, mangled, options, out);
}

bool tp_name_demangle_rust(struct tp_span mangled, struct tp_demangled_name *out)
{
    return run_demangler(rust_demangle_callback, "", mangled, DMGL_NO_OPTS, out);
}

unsigned tp_name_get_structor_variant(struct tp_span mangled)
{
    char string[TP_MAX_MANGLED_BYTES + 1];
    if (!copy_to_c_string("", mangled, string))
        return 0;
    return (unsigned)is_gnu_v3_mangled_ctor(string) +
           CONSTRUCTOR_KIND_COUNT * (unsigned)is_gnu_v3_mangled_dtor(string);
}

/* Whether the character at `index` belongs to a name such as `operator<<` or `operator()`. */
static bool is_in_operator_name(struct tp_span text, size_t index)
{
    static const char keyword[] = "operator";
    const size_t size = sizeof keyword - 1;
    size_t start = index;
    while (start && index - start < 3 && !tp_char_is_identifier(text.data[start - 1]) &&
           text.data[start - 1] != ' ')
        start--;
    return start >= size && memcmp(text.data + start - size, keyword, size) == 0 &&
           (start == size || !tp_char_is_identifier(text.data[start - size - 1]));
}

/* The last two components of a qualified name, each up to its first bracket. */
static void split_qualified_name(struct tp_span text, struct tp_span *scope, struct tp_span *base)
{
    size_t depth = 0;
    bool is_after_bracket = false;
    *base = (struct tp_span){text.data, 0};
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool opens = c == '<' || c == '(' || c == '[', closes = c == '>' || c == ')' || c == ']';
        if ((opens || closes) && !is_in_operator_name(text, i)) {
            depth = opens ? depth + 1 : depth - (depth > 0);
            is_after_bracket = true;
        } else if (!depth && c == ':' && i + 1 < text.size && text.data[i + 1] == ':') {
            if (text.size - (i + 2) == RUST_HASH_BYTES && text.data[i + 2] == 'h' &&
                !memchr(text.data + i + 2, '_', RUST_HASH_BYTES))
                return;
            *scope = *base;
            *base = (struct tp_span){text.data + ++i + 1, 0};
            is_after_bracket = false;
        } else if (!is_after_bracket && c != ' ') {
            base->size = (size_t)(text.data + i + 1 - base->data);
        }
    }
}

struct tp_base_name tp_name_hash_base_name(struct tp_span name)
{
    struct tp_span base = tp_name_strip_uniq_suffix(tp_name_split_suffixes(name).canonical_name),
                   scope = {"", 0};
    struct tp_demangled_name demangled;
    if (base.size > 2 && memcmp(base.data, "_Z", 2) == 0 &&
        tp_name_demangle("", base, DMGL_NO_OPTS, &demangled))
        split_qualified_name((struct tp_span){demangled.text, demangled.size}, &scope, &base);
    uint64_t unqualified_hash = tp_hash_bytes(0, base);
    return (struct tp_base_name){unqualified_hash, tp_hash_bytes(unqualified_hash, scope)};
}
