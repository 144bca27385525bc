/* Names and fragments are demangled, which resolves substitutions, and split into tokens. Each line
 * of the file becomes a rule that rewrites its longer fragment to its shorter one. A name is then
 * reduced from left to right, so inner fragments are rewritten before those that contain them:
 * given `name 3foo N3foo6detailE`, `foo::detail::bar(foo::detail::X)` becomes `foo::bar(foo::X)`.
 */
#include "io/index/remap.h"

#include "io/base/hash.h"
#include "io/base/map.h"
#include "io/index/demangle.h"
#include "io/profile/line_reader.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

enum {
    /* A function has no return type where it encloses a local name, so it gets none anywhere. */
    DEMANGLE_OPTIONS = DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE | DMGL_RET_DROP,
    MAX_ROUNDS = 8, /* passes over the rules; each resolves one more level of overlap */
    MAX_RULES = 100000,
    CONSTRUCTOR = 1, /* the token for a class's name where it names a constructor or destructor */
};

constexpr uint32_t PARTIAL = TP_NONE - 1;

struct token_sequence {
    uint64_t *tokens; /* hashes of their text */
    size_t count;
};

struct equivalence {
    struct token_sequence sides[2];
};

struct tp_remapping {
    struct tp_arena *arena;
    /* By the hash of a run of tokens from last to first: an index in `replacements`, or PARTIAL if
     * the run only ends some rule's fragment. */
    struct tp_map rules;
    struct token_sequence *replacements;
    uint32_t replacement_count;
    struct tp_demangled_name demangled;
    uint64_t tokens[TP_MAX_DEMANGLED_BYTES];
};

static uint64_t hash_token(const char *text)
{
    return tp_hash_bytes(0, tp_span_from_string(text));
}

/* `unsigned long` is one type, in which a rule for `long` must not apply. */
static bool continues_type(struct tp_span text, size_t start, size_t end)
{
    static const char *const modifiers[] = {"unsigned ", "signed ", "long "};
    static const char *const base_types[] = {"char", "short", "int", "long", "double", "__int128"};
    bool has_modifier = false, has_base_type = false;
    for (size_t i = 0; i < sizeof modifiers / sizeof *modifiers; i++)
        has_modifier |= tp_span_equals((struct tp_span){text.data + start, end + 1 - start},
                                       tp_span_from_string(modifiers[i]));
    for (size_t i = 0; has_modifier && i < sizeof base_types / sizeof *base_types; i++)
        has_base_type |= text.size - end > strlen(base_types[i]) &&
                         memcmp(text.data + end + 1, base_types[i], strlen(base_types[i])) == 0;
    return has_base_type;
}

static size_t find_token_end(struct tp_span text, size_t position)
{
    if (!tp_char_is_identifier(text.data[position]))
        return position + 1 +
               (text.data[position] == ':' && position + 1 < text.size &&
                text.data[position + 1] == ':');
    for (size_t start = position;; start = ++position) {
        while (position < text.size && tp_char_is_identifier(text.data[position]))
            position++;
        if (position == text.size || !continues_type(text, start, position))
            return position;
    }
}

/* The tokens of the demangled text, valid until the next call. */
static struct token_sequence tokenize_demangled(struct tp_remapping *remapping)
{
    struct tp_span text = {remapping->demangled.text, remapping->demangled.size};
    struct token_sequence sequence = {remapping->tokens, 0};
    for (size_t position = 0, end = 0; position < text.size; position = end) {
        end = find_token_end(text, position);
        if (text.data[position] != ' ')
            sequence.tokens[sequence.count++] =
                tp_hash_bytes(0, (struct tp_span){text.data + position, end - position});
    }
    return sequence;
}

/* A constructor repeats its class's name, which must follow when the class is renamed. */
static void mark_constructor(struct token_sequence sequence)
{
    const uint64_t open = hash_token("<"), close = hash_token(">"), call = hash_token("(");
    const uint64_t scope = hash_token("::"), tilde = hash_token("~");
    uint64_t *last = nullptr;
    size_t depth = 0;
    for (size_t i = 1; i < sequence.count; i++) {
        uint64_t token = sequence.tokens[i], previous = sequence.tokens[i - 1];
        if (token == call && !depth && last)
            break;
        if (!depth && token != tilde && (previous == scope || previous == tilde))
            last = &sequence.tokens[i];
        depth += (size_t)(token == open) - (size_t)(token == close && depth);
    }
    if (last)
        *last = CONSTRUCTOR;
}

/* Applies a rule to the end of `output`. Only a single word may be the tail of a qualified name. */
static bool rewrite_suffix(const struct tp_remapping *remapping, struct token_sequence *output)
{
    uint64_t hash = 0;
    for (size_t start = output->count; start--;) {
        hash = tp_hash_add(hash, output->tokens[start]);
        uint32_t rule = tp_map_get(&remapping->rules, hash);
        if (rule == TP_NONE)
            break;
        if (rule == PARTIAL ||
            (start && start + 1 < output->count && output->tokens[start - 1] == hash_token("::")))
            continue;
        struct token_sequence replacement = remapping->replacements[rule];
        if (replacement.count > output->count - start)
            break; /* the hashes collide */
        memcpy(output->tokens + start, replacement.tokens, replacement.count * sizeof(uint64_t));
        output->count = start + replacement.count;
        return true;
    }
    return false;
}

/* Rewrites in place. It terminates, because every rule makes the sequence smaller by
 * compare_sequences(). */
static void apply_rules(const struct tp_remapping *remapping, struct token_sequence *sequence)
{
    struct token_sequence output = {sequence->tokens, 0};
    for (size_t i = 0; i < sequence->count; i++) {
        output.tokens[output.count++] = sequence->tokens[i];
        while (rewrite_suffix(remapping, &output))
            continue;
    }
    *sequence = output;
}

static int compare_sequences(struct token_sequence a, struct token_sequence b)
{
    if (a.count != b.count)
        return TP_COMPARE(a.count, b.count);
    for (size_t i = 0; i < a.count; i++)
        if (a.tokens[i] != b.tokens[i])
            return TP_COMPARE(a.tokens[i], b.tokens[i]);
    return 0;
}

static struct token_sequence copy_sequence(struct tp_arena *arena, struct token_sequence sequence)
{
    return (struct token_sequence){TP_COPY(arena, uint64_t, sequence.tokens, sequence.count),
                                   sequence.count};
}

/* Adds a rule unless the rules so far already make both sides equal. */
static bool add_equivalence(struct tp_remapping *remapping, struct equivalence *equivalence)
{
    struct token_sequence *sides = equivalence->sides;
    apply_rules(remapping, &sides[0]);
    apply_rules(remapping, &sides[1]);
    int order = compare_sequences(sides[0], sides[1]);
    if (order == 0)
        return false;
    struct token_sequence larger = sides[order < 0];
    uint64_t hash = 0;
    for (size_t i = larger.count; i--;) {
        hash = tp_hash_add(hash, larger.tokens[i]);
        uint32_t *rule = tp_map_get_or_insert(&remapping->rules, hash);
        *rule = i == 0 ? remapping->replacement_count : *rule == TP_NONE ? PARTIAL : *rule;
    }
    *TP_PUSH(remapping->arena, remapping->replacements, remapping->replacement_count) =
        copy_sequence(remapping->arena, sides[order > 0]);
    return true;
}

static struct tp_span consume_word(struct tp_span *line)
{
    const char *position = line->data, *end = line->data + line->size;
    while (position < end && tp_char_is_blank(*position))
        position++;
    struct tp_span word = {position, 0};
    for (; position < end && !tp_char_is_blank(*position); position++)
        word.size++;
    *line = (struct tp_span){position, (size_t)(end - position)};
    return word;
}

static bool equals_string(struct tp_span word, const char *text)
{
    return tp_span_equals(word, tp_span_from_string(text));
}

static bool read_fragment(struct tp_remapping *remapping, struct tp_span kind,
                          struct tp_span fragment, struct token_sequence *sequence)
{
    struct tp_demangled_name *out = &remapping->demangled;
    if (equals_string(kind, "name") && equals_string(fragment, "St"))
        fragment = tp_span_from_string("3std");
    bool is_valid =
        (!equals_string(kind, "type") && tp_name_demangle("_Z", fragment, DEMANGLE_OPTIONS, out)) ||
        (!equals_string(kind, "encoding") &&
         tp_name_demangle("", fragment, DEMANGLE_OPTIONS | DMGL_TYPES, out));
    if (!is_valid)
        return false;
    *sequence = copy_sequence(remapping->arena, tokenize_demangled(remapping));
    if (equals_string(kind, "encoding") &&
        tp_name_get_structor_variant(tp_span_from_string(
            tp_arena_printf(remapping->arena, "_Z%.*s", TP_SPAN_ARGS(fragment)))))
        mark_constructor(*sequence);
    return sequence->count > 0;
}

/* Returns an error message, or NULL. */
static const char *read_line(struct tp_remapping *remapping, struct tp_span line,
                             struct equivalence *equivalence)
{
    struct tp_span kind = consume_word(&line), first = consume_word(&line),
                   second = consume_word(&line);
    if (!second.size || line.size ||
        (!equals_string(kind, "name") && !equals_string(kind, "type") &&
         !equals_string(kind, "encoding")))
        return "expected 'name', 'type' or 'encoding', and two mangled fragments";
    if (!read_fragment(remapping, kind, first, &equivalence->sides[0]))
        return "the first fragment is not a valid Itanium mangling of that kind";
    if (!read_fragment(remapping, kind, second, &equivalence->sides[1]))
        return "the second fragment is not a valid Itanium mangling of that kind";
    return nullptr;
}

enum tp_status tp_remapping_read(struct tp_arena *arena, struct tp_input input,
                                 struct tp_remapping **remapping, struct tp_error *err)
{
    struct tp_remapping *result = TP_NEW(arena, struct tp_remapping, 1);
    result->arena = result->rules.arena = arena;
    struct equivalence *equivalences = nullptr;
    size_t count = 0;
    struct tp_line_reader lines = tp_line_reader_create(arena, input.bytes);
    for (struct tp_span line; tp_line_reader_read_line(&lines, &line);) {
        if (count == MAX_RULES)
            return tp_fail(err, TP_TOO_LARGE,
                           "%s:%zu: more than the limit of %d rules; remove some", input.name,
                           lines.line_number, MAX_RULES);
        const char *error_message = read_line(result, line, TP_PUSH(arena, equivalences, count));
        if (error_message)
            return tp_fail(err, TP_CORRUPT, "%s:%zu: %s; fix the line", input.name,
                           lines.line_number, error_message);
    }
    /* A later rule can rewrite part of an earlier one's fragment, which then needs a rule again. */
    bool has_changed = true;
    for (size_t round = 0; has_changed && round < MAX_ROUNDS; round++) {
        has_changed = false;
        for (size_t i = 0; i < count; i++) {
            struct equivalence working_copy = {{copy_sequence(arena, equivalences[i].sides[0]),
                                                copy_sequence(arena, equivalences[i].sides[1])}};
            has_changed |= add_equivalence(result, &working_copy);
        }
    }
    *remapping = result;
    return TP_OK;
}

uint64_t tp_remapping_compute_key(struct tp_remapping *remapping, struct tp_span name)
{
    const char *dot = name.size ? memchr(name.data, '.', name.size) : nullptr;
    struct tp_span mangled = {name.data, dot ? (size_t)(dot - name.data) : name.size};
    uint64_t key = dot ? tp_hash_bytes(0, (struct tp_span){dot, name.size - mangled.size}) : 0;
    uint64_t name_token = tp_hash_bytes(0, mangled);
    struct token_sequence sequence = {&name_token, 1};
    if (tp_name_demangle("", mangled, DEMANGLE_OPTIONS, &remapping->demangled)) {
        unsigned variant = tp_name_get_structor_variant(mangled);
        sequence = tokenize_demangled(remapping);
        if (variant)
            mark_constructor(sequence);
        key += variant;
    }
    apply_rules(remapping, &sequence);
    for (size_t i = 0; i < sequence.count; i++)
        key = tp_hash_add(key, sequence.tokens[i]);
    return key;
}
