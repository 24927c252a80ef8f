#include "packages/version.h"

#include "target/words.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A version is a row of numbers that compare in order: the release, and then its stage. */
enum { RELEASE_PARTS = 8, STAGE = RELEASE_PARTS, STAGE_NUMBER, POST, DEVELOPMENT, FIELDS };
enum { ALPHA = 1, BETA, CANDIDATE, FINAL };

typedef struct version {
    long fields[FIELDS];
    int parts;
    bool has_wildcard;
} version;

static long take_number(const char **text) {
    char *end = NULL;
    const long number = kf_is_digit(**text) ? strtol(*text, &end, 10) : 0;
    *text = end ? end : *text;
    return number;
}

static bool take_label(const char **text, const char *label, long *number) {
    const char *rest = *text + (**text && strchr("._-", **text));
    if (!kf_skip_word(&rest, label))
        return false;
    *number = take_number(&rest);
    *text = rest;
    return true;
}

static version parse(const char *text) {
    version read = {.fields = {[STAGE] = FINAL, [POST] = -1, [DEVELOPMENT] = LONG_MAX}};
    long *fields = read.fields;
    text = kf_skip_spaces(text);
    kf_skip_word(&text, "v");
    while (kf_is_digit(*text) && read.parts < RELEASE_PARTS) {
        fields[read.parts++] = take_number(&text);
        text += *text == '.' && kf_is_digit(text[1]);
    }
    read.has_wildcard = kf_skip_word(&text, ".*");
    if (take_label(&text, "a", &fields[STAGE_NUMBER]))
        fields[STAGE] = ALPHA;
    else if (take_label(&text, "b", &fields[STAGE_NUMBER]))
        fields[STAGE] = BETA;
    else if (take_label(&text, "rc", &fields[STAGE_NUMBER]))
        fields[STAGE] = CANDIDATE;
    const bool is_post = take_label(&text, "post", &fields[POST]);
    if (take_label(&text, "dev", &fields[DEVELOPMENT]) && !is_post && fields[STAGE] == FINAL)
        fields[STAGE] = 0;
    return read;
}

static int compare_first(const version *left, const version *right, int fields) {
    for (int i = 0; i < fields; i++)
        if (left->fields[i] != right->fields[i])
            return left->fields[i] < right->fields[i] ? -1 : 1;
    return 0;
}

int kf_version_compare(const char *left, const char *right) {
    const version a = parse(left);
    const version b = parse(right);
    return compare_first(&a, &b, FIELDS);
}

long kf_version_part(const char *text, int index) {
    return parse(text).fields[index];
}

static bool meets_clause(const version *have, const char *sign) {
    const size_t sign_size = strspn(sign, "<>=!~");
    const version want = parse(sign + sign_size);
    if (!sign_size || !want.parts || !have->parts)
        return true;
    const int order = compare_first(have, &want, want.has_wildcard ? want.parts : FIELDS);
    switch (*sign) {
    case '=': return order == 0;
    case '!': return order != 0;
    case '~': return order >= 0 && compare_first(have, &want, want.parts - 1) == 0;
    default: return order == 0 ? sign[1] == '=' : (order < 0) == (*sign == '<');
    }
}

bool kf_version_meets(const char *text, const char *clauses) {
    const version have = parse(text);
    for (; *(clauses += strspn(clauses, " \t(,")); clauses += strcspn(clauses, ","))
        if (!meets_clause(&have, clauses))
            return false;
    return true;
}
