/* Each namespace that an Itanium name gains is one more candidate for substitution, so every later
 * substitution has a higher number. The edits are therefore found without the substitutions, which
 * are then checked separately. */
#include "io/index/name_diff.h"

#include "io/base/count.h"
#include "io/base/hash.h"
#include "io/index/demangle.h"
#include "io/profile/line_reader.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

enum {
    MAX_SHIFT = 8 /* of a substitution's number; one for each namespace that the name has gained */
};

/* One of the two names, positioned at `token`. */
struct side {
    struct tp_token_scanner scanner;
    struct tp_token token;
    size_t code_count; /* before `token` */
};

static bool is_named(enum tp_token_kind kind)
{
    return kind >= TP_TOKEN_IDENTIFIER;
}

/* Tags, hashes and suffixes are no candidates for substitution. */
static bool is_structural(enum tp_token_kind kind)
{
    return kind <= TP_TOKEN_VERSION_NAMESPACE;
}

static bool is_substitution(enum tp_token_kind kind)
{
    return kind == TP_TOKEN_SUBSTITUTION;
}

static bool is_content(enum tp_token_kind kind)
{
    return kind != TP_TOKEN_NESTING && kind != TP_TOKEN_SUBSTITUTION;
}

static void advance_to(struct side *side, bool (*is_selected)(enum tp_token_kind))
{
    do {
        side->code_count += side->token.kind == TP_TOKEN_CODE;
        side->token = tp_token_scanner_read(&side->scanner);
    } while (side->token.kind != TP_TOKEN_END && !is_selected(side->token.kind));
}

static struct side create_side(struct tp_span name, bool (*is_selected)(enum tp_token_kind))
{
    struct side side = {.scanner = tp_token_scanner_create(name)};
    advance_to(&side, is_selected);
    return side;
}

/* Counts the identifiers before the next code, up to as many as the edits can account for. */
static uint32_t count_identifiers(struct side side)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < 4 * TP_MAX_NAME_EDITS && is_named(side.token.kind); i++) {
        count += side.token.kind == TP_TOKEN_IDENTIFIER;
        advance_to(&side, is_content);
    }
    return count;
}

/* For sides at different tokens. Positive if only `current` has its token, negative if only
 * `profiled` has, and 0 if one replaced the other. */
static int compare_sides(const struct side *current, const struct side *profiled)
{
    enum tp_token_kind left = current->token.kind, right = profiled->token.kind;
    if (left == TP_TOKEN_IDENTIFIER && right == TP_TOKEN_IDENTIFIER)
        return TP_COMPARE(count_identifiers(*current), count_identifiers(*profiled));
    /* A suffix comes last, so it waits for the other name's remaining tokens. */
    if (is_named(left) && is_named(right) &&
        (left == TP_TOKEN_UNIQ_SUFFIX || right == TP_TOKEN_UNIQ_SUFFIX))
        return TP_COMPARE(right, left);
    return TP_COMPARE(left, right);
}

uint64_t tp_name_edit_compute_hash(const struct tp_name_edit *edit)
{
    return tp_hash_add(tp_token_compute_hash(edit->current), tp_token_compute_hash(edit->profiled));
}

static bool add_edit(struct tp_name_diff *diff, const struct tp_name_edit *edit)
{
    for (uint32_t i = 0; i < diff->count; i++)
        if (tp_name_edit_compute_hash(&diff->edits[i]) == tp_name_edit_compute_hash(edit))
            return true;
    if (diff->count == TP_MAX_NAME_EDITS)
        return false;
    diff->edits[diff->count++] = *edit;
    return true;
}

static struct tp_name_edit consume_edit(struct side *current, struct side *profiled)
{
    int order = compare_sides(current, profiled);
    struct tp_name_edit edit = {.current = order >= 0 ? current->token : profiled->token,
                                .profiled = order <= 0 ? profiled->token : current->token};
    if (order >= 0)
        advance_to(current, is_content);
    else
        edit.current.text.size = 0;
    if (order <= 0)
        advance_to(profiled, is_content);
    else
        edit.profiled.text.size = 0;
    if (current->token.kind == TP_TOKEN_IDENTIFIER)
        edit.next_identifier = current->token.text;
    return edit;
}

/* Also counts the identifiers that the current name has gained, less those that it has lost. */
static bool find_edits(struct tp_span current_name, struct tp_span profiled_name,
                       struct tp_name_diff *diff, int *growth)
{
    struct side current = create_side(current_name, is_content);
    struct side profiled = create_side(profiled_name, is_content);
    while (current.token.kind != TP_TOKEN_END || profiled.token.kind != TP_TOKEN_END) {
        if (tp_span_equals(current.token.text, profiled.token.text)) {
            advance_to(&current, is_content);
            advance_to(&profiled, is_content);
            continue;
        }
        if (!is_named(current.token.kind) && !is_named(profiled.token.kind))
            return false;
        struct tp_name_edit edit = consume_edit(&current, &profiled);
        if (is_structural(edit.current.kind))
            *growth += !edit.profiled.text.size - !edit.current.text.size;
        if (!add_edit(diff, &edit))
            return false;
    }
    return true;
}

/* Whether the names have the same nesting and substitutions, in the same positions. */
static bool has_same_structure(struct tp_span current_name, struct tp_span profiled_name)
{
    struct side current = create_side(current_name, is_structural);
    struct side profiled = create_side(profiled_name, is_structural);
    while (
        current.token.kind && current.token.kind == profiled.token.kind &&
        (is_named(current.token.kind) || tp_span_equals(current.token.text, profiled.token.text))) {
        advance_to(&current, is_structural);
        advance_to(&profiled, is_structural);
    }
    return current.token.kind == TP_TOKEN_END && profiled.token.kind == TP_TOKEN_END;
}

static bool is_edited_word(const struct tp_name_diff *diff, struct tp_span word)
{
    for (uint32_t i = 0; i < diff->count; i++)
        if (tp_span_equals(word, tp_token_get_identifier(diff->edits[i].current.text)) ||
            tp_span_equals(word, tp_token_get_identifier(diff->edits[i].profiled.text)))
            return true;
    return false;
}

/* Hashes the words and the punctuation of `text`, except edited identifiers, `::` and ABI tags. */
static uint64_t hash_unedited_text(const struct tp_name_diff *diff, struct tp_span text)
{
    static const char tag_prefix[] = "[abi:";
    uint64_t hash = 0;
    for (const char *start = text.data, *limit = start + text.size, *end; start < limit;
         start = end) {
        size_t remaining_size = (size_t)(limit - start);
        if (remaining_size > strlen(tag_prefix) && !memcmp(start, tag_prefix, strlen(tag_prefix)) &&
            (end = memchr(start, ']', remaining_size))) {
            end++;
            continue;
        }
        end = start + 1;
        while (end < limit && tp_char_is_identifier(*start) && tp_char_is_identifier(*end))
            end++;
        struct tp_span word = {start, (size_t)(end - start)};
        if (*start != ':' && *start != ' ' && !is_edited_word(diff, word))
            hash = tp_hash_add_span(hash, word);
    }
    return hash;
}

static bool hash_demangled_name(const struct tp_name_diff *diff, struct tp_span name,
                                uint64_t *hash)
{
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    struct tp_demangled_name demangled;
    if (scanner.is_rust_v0
            ? !tp_name_demangle_rust(scanner.name, &demangled)
            : !tp_name_demangle("", scanner.name, DMGL_PARAMS | DMGL_VERBOSE, &demangled))
        return false;
    *hash = hash_unedited_text(diff, (struct tp_span){demangled.text, demangled.size});
    return true;
}

/* `S_` is 0, `S0_` is 1, and so on in base 36. */
static uint32_t get_substitution_number(struct tp_span text)
{
    uint32_t number = 0;
    for (size_t i = 1; i + 1 < text.size; i++)
        number = (36 * number) +
                 (uint32_t)(text.data[i] - (tp_char_is_digit(text.data[i]) ? '0' : 'A' - 10));
    return text.size > strlen("S_") ? number + 1 : 0;
}

/* For names that the demangler rejects. Checks that no substitution of `longer_name` has shifted by
 * more than `growth`, nor by less than one with a lower number has. */
static bool has_monotonic_shifts(struct tp_span shorter_name, struct tp_span longer_name,
                                 uint32_t growth)
{
    struct side shorter = create_side(shorter_name, is_substitution);
    struct side longer = create_side(longer_name, is_substitution);
    struct {
        uint32_t min, max;
        bool is_used;
    } numbers_by_shift[MAX_SHIFT + 1] = {};
    while (shorter.token.kind && longer.token.kind) {
        uint32_t number = get_substitution_number(shorter.token.text);
        uint32_t shift = get_substitution_number(longer.token.text) - number;
        if (shift > TP_MIN(growth, MAX_SHIFT) || shorter.code_count != longer.code_count)
            return false;
        auto numbers = &numbers_by_shift[shift];
        numbers->min = numbers->is_used ? TP_MIN(numbers->min, number) : number;
        numbers->max = TP_MAX(numbers->max, number);
        numbers->is_used = true;
        advance_to(&shorter, is_substitution);
        advance_to(&longer, is_substitution);
    }
    for (uint32_t shift = 0, max_number = 0; shift <= MAX_SHIFT; shift++) {
        if (numbers_by_shift[shift].is_used && numbers_by_shift[shift].min < max_number)
            return false;
        max_number = TP_MAX(max_number, numbers_by_shift[shift].max);
    }
    return shorter.token.kind == longer.token.kind;
}

/* Of a name that is not mangled, only the suffix can change. */
static bool are_comparable(struct tp_span current_name, struct tp_span profiled_name)
{
    struct tp_span current = tp_token_scanner_create(current_name).name;
    struct tp_span profiled = tp_token_scanner_create(profiled_name).name;
    return (tp_name_is_mangled(current) && tp_name_is_mangled(profiled)) ||
           tp_span_equals(current, profiled);
}

bool tp_name_diff_compute(struct tp_span current_name, struct tp_span profiled_name,
                          struct tp_name_diff *diff)
{
    diff->count = 0;
    int growth = 0;
    if (!are_comparable(current_name, profiled_name) ||
        !find_edits(current_name, profiled_name, diff, &growth))
        return false;
    if (!growth && has_same_structure(current_name, profiled_name))
        return true;
    uint64_t current_hash = 0, profiled_hash = 0;
    if (diff->count && hash_demangled_name(diff, current_name, &current_hash) &&
        hash_demangled_name(diff, profiled_name, &profiled_hash))
        return current_hash == profiled_hash;
    return growth > 0
               ? has_monotonic_shifts(profiled_name, current_name, (uint32_t)growth)
               : growth && has_monotonic_shifts(current_name, profiled_name, (uint32_t)-growth);
}
