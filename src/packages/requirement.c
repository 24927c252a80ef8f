/* The grammar is that of PEP 508. */
#include "packages/requirement.h"

#include "base/pattern.h"
#include "target/words.h"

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
    bool undecided;
} marker;

static bool take(marker *in, const char *word) {
    in->rest = kf_skip_spaces(in->rest);
    return kf_skip_word(&in->rest, word);
}

static const char *variable_named(marker *in, const char *name) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < in->variables->count; i++)
        if (strncmp(in->variables->items[i], name, length) == 0 && in->variables->items[i][length] == '=')
            return in->variables->items[i] + length + 1;
    in->undecided = true;
    return "";
}

/* A quoted string, or a variable. True for the variable `extra`. */
static bool read_value(marker *in, char value[VALUE_SIZE]) {
    const char *start = kf_skip_spaces(in->rest);
    const char *end = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (end) {
        snprintf(value, VALUE_SIZE, "%.*s", (int)(end - start - 1), start + 1);
        in->rest = end + 1;
        return false;
    }
    char name[KF_PYTHON_NAME_SIZE];
    in->rest = kf_python_name_read(start, name);
    const bool is_extra = strcmp(name, "extra") == 0;
    snprintf(value, VALUE_SIZE, "%s", is_extra ? in->extra : variable_named(in, name));
    return is_extra;
}

/* Over the first `parts` numbers. */
static int compare_versions(const kf_dotted *left, const kf_dotted *right, int parts) {
    for (int i = 0; i < parts; i++)
        if (left->parts[i] != right->parts[i])
            return left->parts[i] < right->parts[i] ? -1 : 1;
    return 0;
}

static bool relates(marker *in, const char *left, const char *sign, const char *right) {
    kf_dotted a = {0};
    kf_dotted b = {0};
    const bool are_versions = kf_dotted_parse(left, &a) && kf_dotted_parse(right, &b);
    const int order = compare_versions(&a, &b, (int)KF_COUNT(a.parts));
    if (strcmp(sign, "in") == 0)
        return strstr(right, left);
    if (*sign == '=' || *sign == '!') {
        char padded[VALUE_SIZE + 2]; /* 3.11 matches 3.11.* */
        snprintf(padded, sizeof padded, "%s%s", left, strstr(right, ".*") ? ".0" : "");
        return (are_versions ? order == 0 : kf_pattern_matches(right, padded)) == (*sign == '=');
    }
    in->undecided |= !are_versions;
    if (*sign == '~')
        return order >= 0 && compare_versions(&a, &b, b.count - 1) == 0;
    return order == 0 ? sign[1] == '=' : (order < 0) == (*sign == '<');
}

static bool read_comparison(marker *in) {
    static const char *const signs[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"};
    char left[VALUE_SIZE];
    char right[VALUE_SIZE];
    const bool extra_first = read_value(in, left);
    const bool negated = take(in, "not");
    for (size_t i = 0; i < KF_COUNT(signs); i++) {
        if (!take(in, signs[i]))
            continue;
        if (read_value(in, right) || extra_first) {
            kf_python_name_read(left, left);
            kf_python_name_read(right, right);
        }
        return relates(in, left, signs[i], right) != negated;
    }
    in->undecided = true;
    return true;
}

static bool read_alternatives(marker *in);

static bool read_term(marker *in) {
    if (in->depth == DEEPEST_BRACKETS || !take(in, "("))
        return read_comparison(in);
    in->depth++;
    const bool holds = read_alternatives(in);
    in->depth--;
    in->undecided |= !take(in, ")");
    return holds;
}

static bool read_alternatives(marker *in) {
    bool any = false;
    do {
        bool all = true;
        do
            all = read_term(in) && all;
        while (take(in, "and"));
        any = any || all;
    } while (take(in, "or"));
    return any;
}

bool kf_marker_holds(const char *text, const kf_words *variables, const char *extra) {
    marker in = {.rest = text, .variables = variables, .extra = extra};
    return read_alternatives(&in) || in.undecided || *kf_skip_spaces(in.rest);
}
