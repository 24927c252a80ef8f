#include "packages/version.h"

#include "base/array.h"
#include "base/words.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ALPHA, BETA, CANDIDATE, FINAL, EVERY_PART = INT_MAX, LONGEST_CLAUSE = 256 };

/* Numbers stay text, since they have no limit. Each member points at its first digit, or at "" for a label
 * that has no number, and is NULL when the version lacks it. */
typedef struct version {
    const char *epoch, *release, *stage_number, *post, *development;
    const char *local; /* what follows the plus */
    const char *end;
    int parts; /* of the release; 0 when the text is no version */
    int stage;
} version;

static size_t digits_in(const char *text) {
    return strspn(text, "0123456789");
}

static const char *past_separator(const char *text) {
    return text + (*text == '.' || *text == '-' || *text == '_');
}

static size_t segment_size(const char *text) {
    size_t size = 0;
    while (isalnum((unsigned char)text[size]))
        size++;
    return size;
}

/* Steps over the likes of ".post1", and gives its number. NULL when the text does not start so. */
static const char *take_label(const char **text, const char *label) {
    const char *rest = past_separator(*text);
    if (!kf_skip_word(&rest, label))
        return NULL;
    const char *number = past_separator(rest);
    /* PEP 440 lets a separator end the label, but in "1a.*" the dot belongs to the wildcard. */
    *text = *number == '*' ? rest : number + digits_in(number);
    return kf_is_digit(*number) ? number : "";
}

static void take_suffixes(const char **text, version *read) {
    static const struct {
        const char *label;
        int stage;
    } stages[] = {{"alpha", ALPHA},       {"a", ALPHA},       {"beta", BETA},    {"b", BETA},
                  {"preview", CANDIDATE}, {"pre", CANDIDATE}, {"rc", CANDIDATE}, {"c", CANDIDATE}};
    static const char *const posts[] = {"post", "rev", "r"};
    for (size_t i = 0; i < KF_COUNT(stages) && !read->stage_number; i++)
        if ((read->stage_number = take_label(text, stages[i].label)))
            read->stage = stages[i].stage;
    /* In "1a-1" the number is the stage's. In "1a1-1" and "1-1" it is a post-release's. */
    if (**text == '-' && kf_is_digit((*text)[1]))
        read->post = take_label(text, "");
    for (size_t i = 0; i < KF_COUNT(posts) && !read->post; i++)
        read->post = take_label(text, posts[i]);
    read->development = take_label(text, "dev");
    if (**text != '+' || !segment_size(*text + 1))
        return;
    read->local = ++*text;
    while (segment_size(past_separator(*text)))
        *text = past_separator(*text) + segment_size(past_separator(*text));
}

static version parse(const char *text) {
    version read = {.epoch = "", .release = "", .stage = FINAL, .end = text};
    text = kf_skip_spaces(text);
    kf_skip_word(&text, "v");
    if (!kf_is_digit(*text))
        return read;
    if (text[digits_in(text)] == '!' && kf_is_digit(text[digits_in(text) + 1])) {
        read.epoch = text;
        text += digits_in(text) + 1;
    }
    read.release = text;
    for (read.parts = 1, text += digits_in(text); *text == '.' && kf_is_digit(text[1]); read.parts++)
        text += 1 + digits_in(text + 1);
    take_suffixes(&text, &read);
    read.end = text;
    return read;
}

bool kf_is_version(const char *text) {
    const version read = parse(text);
    return read.parts && !*kf_skip_spaces(read.end);
}

static int compare_numbers(const char *left, const char *right) {
    left += strspn(left, "0");
    right += strspn(right, "0");
    const size_t size = digits_in(left);
    return size != digits_in(right) ? (size < digits_in(right) ? -1 : 1) : memcmp(left, right, size);
}

/* The part of a release after this one; "" past the last, which counts as 0. */
static const char *next_part(const char *part) {
    part += digits_in(part);
    return *part == '.' && kf_is_digit(part[1]) ? part + 1 : "";
}

/* Over the epoch and the first `parts` numbers. */
static int compare_releases(const version *left, const version *right, int parts) {
    int order = compare_numbers(left->epoch, right->epoch);
    for (const char *a = left->release, *b = right->release; !order && (*a || *b) && parts-- > 0;
         a = next_part(a), b = next_part(b))
        order = compare_numbers(a, b);
    return order;
}

/* `absent` is the order of a version that lacks the number against one that has it. */
static int compare_optional(const char *left, const char *right, int absent) {
    return left && right ? compare_numbers(left, right) : left ? -absent : right ? absent : 0;
}

static int compare_stages(const version *left, const version *right) {
    return left->stage != right->stage ? left->stage - right->stage
                                       : compare_optional(left->stage_number, right->stage_number, 0);
}

/* As 1.0.dev1 does, which comes before 1.0a1. */
static bool precedes_stages(const version *read) {
    return read->development && read->stage == FINAL && !read->post;
}

static int compare(const version *left, const version *right) {
    const int orders[] = {compare_releases(left, right, EVERY_PART),
                          precedes_stages(right) - precedes_stages(left), compare_stages(left, right),
                          compare_optional(left->post, right->post, -1),
                          compare_optional(left->development, right->development, 1)};
    for (size_t i = 0; i < KF_COUNT(orders); i++)
        if (orders[i])
            return orders[i] < 0 ? -1 : 1;
    return 0;
}

int kf_version_compare(const char *left, const char *right) {
    const version a = parse(left);
    const version b = parse(right);
    return compare(&a, &b);
}

long kf_version_part(const char *text, int index) {
    const char *part = parse(text).release;
    while (index-- > 0)
        part = next_part(part);
    return strtol(part, NULL, 10);
}

static bool are_same_local(const char *left, const char *right) {
    for (size_t size; (size = segment_size(left)) && segment_size(right);
         left = past_separator(left + size), right = past_separator(right + segment_size(right))) {
        const bool are_numbers = digits_in(left) == size && digits_in(right) == segment_size(right);
        if (are_numbers ? compare_numbers(left, right) != 0
                        : size != segment_size(right) || strncasecmp(left, right, size) != 0)
            return false;
    }
    return !segment_size(left) && !segment_size(right);
}

static bool equals(const version *have, const version *want) {
    return compare(have, want) == 0 &&
           (!want->local || (have->local && are_same_local(have->local, want->local)));
}

/* "<2.0" does not let in the pre-releases of 2.0. */
static bool is_less(const version *have, version want) {
    if (want.stage == FINAL && !want.development)
        want.development = "";
    return compare(have, &want) < 0;
}

/* ">2.0" does not let in the post-releases of 2.0. */
static bool is_greater(version have, const version *want) {
    if (have.post && !want->post && !want->development)
        have.post = have.development = NULL;
    return compare(&have, want) > 0;
}

static kf_truth truth_of(bool holds) {
    return holds ? KF_TRUE : KF_FALSE;
}

static bool is_same_text(const char *left, const char *right) {
    const size_t size = strcspn(right, " \t");
    return strncasecmp(left, right, size) == 0 && !left[size];
}

kf_truth kf_version_meets_clause(const char *text, const char *clause) {
    const char *sign = kf_skip_spaces(clause);
    const size_t sign_size = strspn(sign, "<>=!~");
    if (strncmp(sign, "===", 3) == 0)
        return truth_of(is_same_text(text, kf_skip_spaces(sign + 3)));
    const version have = parse(text);
    version want = parse(sign + sign_size);
    const bool is_inclusive = sign_size == 2 && sign[1] == '=';
    const bool is_equality = is_inclusive && (*sign == '=' || *sign == '!');
    const bool is_plain = !want.stage_number && !want.post && !want.development && !want.local;
    const bool is_prefix = is_equality && is_plain && kf_skip_word(&want.end, ".*");
    if (!have.parts || !want.parts || *kf_skip_spaces(want.end) || (want.local && !is_equality))
        return KF_UNDECIDED;
    if (is_equality)
        return truth_of((is_prefix ? compare_releases(&have, &want, want.parts) == 0
                                   : equals(&have, &want)) == (*sign == '='));
    if (is_inclusive && *sign == '~')
        return want.parts < 2 ? KF_UNDECIDED
                              : truth_of(compare(&have, &want) >= 0 &&
                                         compare_releases(&have, &want, want.parts - 1) == 0);
    if (is_inclusive)
        return truth_of(*sign == '<' ? compare(&have, &want) <= 0 : compare(&have, &want) >= 0);
    if (sign_size == 1 && (*sign == '<' || *sign == '>'))
        return truth_of(*sign == '<' ? is_less(&have, want) : is_greater(have, &want));
    return KF_UNDECIDED;
}

bool kf_version_meets(const char *text, const char *clauses) {
    for (size_t size; (size = strcspn(clauses += strspn(clauses, " \t(,"), ",);")); clauses += size) {
        char clause[LONGEST_CLAUSE];
        if (size >= sizeof clause)
            continue;
        snprintf(clause, sizeof clause, "%.*s", (int)size, clauses);
        if (kf_version_meets_clause(text, clause) == KF_FALSE)
            return false;
    }
    return true;
}
