/* The grammar is that of PEP 508. Where that leaves a comparison open, the answer is that of Python's
 * `packaging`. */
#include "packages/requirement.h"

#include "base/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { VALUE_SIZE = 256, DEEPEST_BRACKETS = 32 };

const char *kf_python_name_read(const char *text, char name[KF_PYTHON_NAME_SIZE]) {
    size_t length = 0;
    for (text = kf_skip_spaces(text); *text && length + 1 < KF_PYTHON_NAME_SIZE; text++) {
        if (isalnum((unsigned char)*text))
            name[length++] = kf_lower(*text);
        else if (!strchr("-_.", *text))
            break;
        else if (!length || name[length - 1] != '_')
            name[length++] = '_';
    }
    name[length] = '\0';
    return text;
}

typedef struct marker {
    const char *rest;
    const kf_words *variables;
    const char *extra;
    int depth;
    bool is_malformed;
} marker;

typedef struct operand {
    char variable[KF_PYTHON_NAME_SIZE]; /* empty for a quoted string */
    char value[VALUE_SIZE];
    bool is_known;
} operand;

static bool take(marker *in, const char *word) {
    in->rest = kf_skip_spaces(in->rest);
    return kf_skip_word(&in->rest, word);
}

/* NULL when it is not known. */
static const char *value_of(const marker *in, const char *name) {
    if (strcmp(name, "extra") == 0)
        return in->extra;
    if (strcmp(name, "python_implementation") == 0) /* an old spelling */
        name = "platform_python_implementation";
    const size_t length = strlen(name);
    for (size_t i = 0; i < in->variables->count; i++)
        if (strncmp(in->variables->items[i], name, length) == 0 && in->variables->items[i][length] == '=')
            return in->variables->items[i] + length + 1;
    return NULL;
}

static void read_operand(marker *in, operand *read) {
    const char *start = kf_skip_spaces(in->rest);
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    in->rest = kf_python_name_read(start, read->variable);
    in->rest = end ? end + 1 : in->rest;
    in->is_malformed |= !end && !*read->variable;
    const char *value = end ? start + 1 : value_of(in, read->variable);
    const size_t size = end ? (size_t)(end - value) : value ? strlen(value) : 0;
    read->is_known = value && size < VALUE_SIZE;
    snprintf(read->value, VALUE_SIZE, "%.*s", read->is_known ? (int)size : 0, value ? value : "");
}

static void normalise_extra(char *value) {
    char name[KF_PYTHON_NAME_SIZE];
    if (!*kf_python_name_read(value, name))
        snprintf(value, VALUE_SIZE, "%s", name);
}

static kf_truth relate_texts(const char *left, const char *sign, const char *right) {
    if (*sign == '~')
        return KF_UNDECIDED;
    /* Texts have no order, so only the "=" of a sign can hold. */
    const bool holds = *sign == 'i' ? strstr(right, left) != NULL
                                    : sign[1] == '=' && (strcmp(left, right) == 0) == (*sign != '!');
    return holds ? KF_TRUE : KF_FALSE;
}

static kf_truth relate(operand *left, const char *sign, operand *right) {
    const char *variable = *left->variable ? left->variable : right->variable;
    if (!left->is_known || !right->is_known)
        return KF_UNDECIDED;
    if (strcmp(variable, "extra") == 0) {
        normalise_extra(left->value);
        normalise_extra(right->value);
    }
    char clause[VALUE_SIZE + sizeof "==="];
    snprintf(clause, sizeof clause, "%s%s", sign, right->value);
    if (!kf_list_matches("python_version python_full_version implementation_version platform_release",
                         variable) ||
        kf_version_meets_clause("0", clause) == KF_UNDECIDED)
        return relate_texts(left->value, sign, right->value);
    return kf_is_version(left->value) || strcmp(sign, "===") == 0
               ? kf_version_meets_clause(left->value, clause)
               : KF_FALSE;
}

static kf_truth read_comparison(marker *in) {
    static const char *const signs[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"};
    operand left;
    operand right;
    read_operand(in, &left);
    const bool is_negated = take(in, "not");
    for (size_t i = 0; i < KF_COUNT(signs); i++) {
        if (!take(in, signs[i]))
            continue;
        read_operand(in, &right);
        const kf_truth truth = relate(&left, signs[i], &right);
        return is_negated ? KF_TRUE - truth : truth;
    }
    in->is_malformed = true;
    return KF_UNDECIDED;
}

static kf_truth read_alternatives(marker *in);

static kf_truth read_term(marker *in) {
    if (in->depth == DEEPEST_BRACKETS || !take(in, "("))
        return read_comparison(in);
    in->depth++;
    const kf_truth truth = read_alternatives(in);
    in->depth--;
    in->is_malformed |= !take(in, ")");
    return truth;
}

static kf_truth read_alternatives(marker *in) {
    kf_truth any = KF_FALSE;
    do {
        kf_truth all = KF_TRUE;
        do {
            const kf_truth term = read_term(in);
            all = KF_MIN(all, term);
        } while (take(in, "and"));
        any = KF_MAX(any, all);
    } while (take(in, "or"));
    return any;
}

kf_truth kf_marker_truth(const char *text, const kf_words *variables, const char *extra) {
    marker in = {.rest = text, .variables = variables, .extra = extra};
    const kf_truth truth = read_alternatives(&in);
    return in.is_malformed || *kf_skip_spaces(in.rest) ? KF_UNDECIDED : truth;
}

bool kf_marker_holds(const char *text, const kf_words *variables, const char *extra) {
    return kf_marker_truth(text, variables, extra) != KF_FALSE;
}
