#include "io/index/mangling.h"

#include "io/base/hash.h"
#include "io/index/suffix.h"
#include "io/profile/line_reader.h"

constexpr size_t PREFIX_BYTES = 2;      /* `_Z` or `_R` */
constexpr size_t RUST_HASH_DIGITS = 16; /* hexadecimal, after `h` */
constexpr uint64_t FNV_PRIME = 0x100000001b3;

static bool is_one_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static bool is_base36_digit(char c)
{
    return tp_char_is_digit(c) || (c >= 'A' && c <= 'Z');
}

static bool is_base62_digit(char c)
{
    return is_base36_digit(c) || (c >= 'a' && c <= 'z');
}

static bool is_hexadecimal_digit(char c)
{
    return tp_char_is_digit(c) || (c >= 'a' && c <= 'f');
}

/* Returns 0 past the end. */
static char get_char(struct tp_span text, size_t offset)
{
    return offset < text.size ? text.data[offset] : '\0';
}

static size_t skip_chars(struct tp_span text, size_t offset, bool (*is_skipped)(char))
{
    while (is_skipped(get_char(text, offset)))
        offset++;
    return offset;
}

static struct tp_span get_substring(struct tp_span text, size_t start, size_t end)
{
    return (struct tp_span){text.data + start, end - start};
}

/* Returns the end of the digits and the `_` that start at `offset`, or 0 if there is no `_`. */
static size_t find_number_end(struct tp_span name, size_t offset, bool (*is_digit)(char))
{
    size_t end = skip_chars(name, offset, is_digit);
    return get_char(name, end) == '_' ? end + 1 : 0;
}

/* Returns the end of the length and the identifier that start at `offset`, or 0 if none do. */
static size_t find_identifier_end(const struct tp_token_scanner *scanner, size_t offset)
{
    struct tp_span name = scanner->name;
    size_t size = 0;
    if (get_char(name, offset) == '0')
        return 0;
    for (; tp_char_is_digit(get_char(name, offset)) && size < name.size; offset++)
        size = (10 * size) + (size_t)(name.data[offset] - '0');
    /* Rust writes `_` after a length only before a digit or another `_`, but after every number. */
    if (scanner->is_rust_v0 && get_char(name, offset) == '_' &&
        !is_one_of(get_char(name, ++offset), "_0123456789"))
        return 0;
    return size && size <= name.size - offset ? offset + size : 0;
}

/* A version is a number that starts a word or follows a `v` that does, or any number in a reserved
 * identifier. That excludes `Vec3`, `sha256`, `avx2` and clang's `$_0`. */
static bool is_version_name(struct tp_span identifier)
{
    bool is_reserved = get_char(identifier, 0) == '_' && get_char(identifier, 1) == '_';
    for (size_t i = 1; i < identifier.size && identifier.data[0] != '$'; i++) {
        char previous = identifier.data[i - 1];
        if (tp_char_is_digit(identifier.data[i]) &&
            (is_reserved || previous == '_' ||
             (is_one_of(previous, "vV") && (i == 1 || identifier.data[i - 2] == '_'))))
            return true;
    }
    return false;
}

static enum tp_token_kind classify_identifier(const struct tp_token_scanner *scanner, size_t end)
{
    struct tp_span identifier =
        tp_token_get_identifier(get_substring(scanner->name, scanner->position, end));
    if (!scanner->is_in_nested_name)
        return TP_TOKEN_IDENTIFIER;
    if (end + 1 == scanner->name.size && identifier.size == 1 + RUST_HASH_DIGITS &&
        identifier.data[0] == 'h' &&
        skip_chars(identifier, 1, is_hexadecimal_digit) == identifier.size)
        return TP_TOKEN_SYMBOL_HASH;
    /* An ABI tag, a constructor, a destructor or template arguments show that it is a class. */
    bool may_be_namespace = !is_one_of(get_char(scanner->name, end), "BCDEI");
    return may_be_namespace && is_version_name(identifier) ? TP_TOKEN_VERSION_NAMESPACE
                                                           : TP_TOKEN_IDENTIFIER;
}

static struct tp_token consume_token(struct tp_token_scanner *scanner, enum tp_token_kind kind,
                                     size_t end)
{
    struct tp_token token = {kind, get_substring(scanner->name, scanner->position, end), {}};
    if (scanner->is_in_nested_name && scanner->scope_start && kind != TP_TOKEN_ABI_TAG)
        token.scope = get_substring(scanner->name, scanner->scope_start, scanner->position);
    scanner->position = end;
    scanner->previous_code = 0;
    return token;
}

static struct tp_token consume_code(struct tp_token_scanner *scanner)
{
    char code = scanner->name.data[scanner->position];
    bool is_nesting = !scanner->is_rust_v0 && (code == 'N' || code == 'E');
    /* A member function's qualifiers follow the `N`, and `L` marks internal linkage. */
    bool is_qualifier = scanner->is_in_nested_name && is_one_of(code, "rVKROL");
    if (code == 'N' || (is_qualifier && scanner->scope_start == scanner->position))
        scanner->scope_start = scanner->position + 1;
    scanner->is_in_nested_name = (is_nesting && code == 'N') || is_qualifier;
    scanner->is_in_literal |= code == 'L' && !is_qualifier;
    scanner->previous_code = code;
    return (struct tp_token){.kind = is_nesting ? TP_TOKEN_NESTING : TP_TOKEN_CODE,
                             .text = {scanner->name.data + scanner->position++, 1}};
}

/* Tells the digits of `C2`, `T0_`, `A16_`, `_1` or `Li5E` from the length of an identifier. */
static bool is_in_number(struct tp_token_scanner *scanner)
{
    if (is_one_of(scanner->previous_code, "ACDT_0123456789"))
        return true;
    size_t end = skip_chars(scanner->name, scanner->position, tp_char_is_digit);
    bool is_literal_value = scanner->is_in_literal && !scanner->is_in_nested_name &&
                            get_char(scanner->name, end) == 'E';
    scanner->is_in_literal &= !is_literal_value;
    return is_literal_value;
}

static struct tp_token read_itanium_token(struct tp_token_scanner *scanner)
{
    size_t position = scanner->position, end = 0;
    char first = scanner->name.data[position];
    if (first == 'S' && get_char(scanner->name, position + 1) == 't')
        return consume_token(scanner, TP_TOKEN_IDENTIFIER, position + 2);
    if (first == 'S' && (end = find_number_end(scanner->name, position + 1, is_base36_digit))) {
        scanner->scope_start = 0;
        return consume_token(scanner, TP_TOKEN_SUBSTITUTION, end);
    }
    if (first == 'B' && (end = find_identifier_end(scanner, position + 1)))
        return consume_token(scanner, TP_TOKEN_ABI_TAG, end);
    if (tp_char_is_digit(first) && !is_in_number(scanner) &&
        (end = find_identifier_end(scanner, position)))
        return consume_token(scanner, classify_identifier(scanner, end), end);
    return consume_code(scanner);
}

static struct tp_token read_rust_v0_token(struct tp_token_scanner *scanner)
{
    size_t position = scanner->position, end = 0;
    char first = scanner->name.data[position];
    if (first == 's' && scanner->previous_code == 'C' &&
        (end = find_number_end(scanner->name, position + 1, is_base62_digit))) {
        struct tp_token token = consume_token(scanner, TP_TOKEN_CRATE_HASH, end);
        size_t crate_end = find_identifier_end(scanner, end);
        token.scope = get_substring(scanner->name, end, crate_end ? crate_end : end);
        return token;
    }
    if (first == 'B' && (end = find_number_end(scanner->name, position + 1, is_base62_digit)))
        return consume_token(scanner, TP_TOKEN_SUBSTITUTION, end);
    if (tp_char_is_digit(first) && (end = find_identifier_end(scanner, position)))
        return consume_token(scanner, TP_TOKEN_IDENTIFIER, end);
    return consume_code(scanner);
}

bool tp_name_is_mangled(struct tp_span name)
{
    return get_char(name, 0) == '_' &&
           (get_char(name, 1) == 'Z' ||
            (get_char(name, 1) == 'R' && is_one_of(get_char(name, 2), "INXY")));
}

struct tp_token_scanner tp_token_scanner_create(struct tp_span name)
{
    struct tp_span canonical_name = tp_name_split_suffixes(name).canonical_name;
    struct tp_span stripped_name = tp_name_strip_uniq_suffix(canonical_name);
    struct tp_token_scanner scanner = {
        .name = stripped_name,
        .position = tp_name_is_mangled(stripped_name) ? PREFIX_BYTES : stripped_name.size,
        .is_rust_v0 = get_char(name, 1) == 'R'};
    if (stripped_name.size < canonical_name.size)
        scanner.uniq_suffix = get_substring(name, stripped_name.size, canonical_name.size);
    return scanner;
}

struct tp_token tp_token_scanner_read(struct tp_token_scanner *scanner)
{
    if (scanner->position < scanner->name.size)
        return scanner->is_rust_v0 ? read_rust_v0_token(scanner) : read_itanium_token(scanner);
    struct tp_token token = {.kind =
                                 scanner->uniq_suffix.size ? TP_TOKEN_UNIQ_SUFFIX : TP_TOKEN_END,
                             .text = scanner->uniq_suffix};
    scanner->uniq_suffix.size = 0;
    return token;
}

uint64_t tp_token_compute_hash(struct tp_token token)
{
    uint64_t hash = tp_hash_bytes(0, token.text);
    return tp_token_is_version(token.kind) ? tp_hash_add_span(hash, token.scope) : hash;
}

struct tp_span tp_token_get_identifier(struct tp_span text)
{
    if (tp_span_equals(text, tp_span_from_string("St")))
        return tp_span_from_string("std");
    size_t start = skip_chars(text, get_char(text, 0) == 'B', tp_char_is_digit);
    return start ? get_substring(text, start, text.size) : text;
}

/* The scanner reads a number that ends in `_`, as in `Dv4_f` or `Thn8_`, as the length of an
 * identifier. So such a token proves nothing, unless it is a reserved identifier like `__x`. */
static bool is_inside_identifier(struct tp_span name, size_t offset)
{
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    struct tp_token token;
    do
        token = tp_token_scanner_read(&scanner);
    while (token.kind && scanner.position <= offset);
    struct tp_span identifier = tp_token_get_identifier(token.text);
    return token.kind >= TP_TOKEN_IDENTIFIER &&
           (get_char(identifier, 0) != '_' || get_char(identifier, 1) == '_');
}

bool tp_name_has_structor_at(struct tp_span name, size_t offset)
{
    return offset > strlen("_ZN") && offset + 2 < name.size && memcmp(name.data, "_Z", 2) == 0 &&
           (name.data[offset] == 'C' || name.data[offset] == 'D') &&
           (name.data[offset + 1] == '1' || name.data[offset + 1] == '2') &&
           !is_inside_identifier(name, offset);
}

uint64_t tp_name_compute_token_key(struct tp_span name)
{
    struct tp_token_scanner scanner = tp_token_scanner_create(name);
    uint64_t code_hash = 0, identifier_sum = 0;
    for (struct tp_token token; (token = tp_token_scanner_read(&scanner)).kind;) {
        if (token.kind == TP_TOKEN_CODE)
            code_hash = (code_hash ^ (uint8_t)token.text.data[0]) * FNV_PRIME;
        else if (token.kind == TP_TOKEN_IDENTIFIER)
            identifier_sum += tp_token_compute_hash(token);
    }
    return code_hash + identifier_sum;
}
