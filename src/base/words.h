/* Small steps for reading what people type. None depends on the locale. */
#ifndef KF_BASE_WORDS_H
#define KF_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct kf_dotted {
    int parts[4]; /* zero past `count` */
    int count;
} kf_dotted;

static inline bool kf_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char kf_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

const char *kf_skip_spaces(const char *text);

/* Steps over `lower_word`, in any letter case, if `*text` starts with it. */
bool kf_skip_word(const char **text, const char *lower_word);

/* Whether the text is `lower_word`, in any letter case; spaces may follow. */
bool kf_is_word(const char *text, const char *lower_word);

/* Where `lower_word` first occurs, in any letter case; NULL when it does not. */
const char *kf_find_word(const char *text, const char *lower_word);

/* Steps over a decimal number of up to six digits. */
bool kf_skip_number(const char **text, int *number);

/* Reads all of "535.104.05"; spaces may follow. */
bool kf_dotted_parse(const char *text, kf_dotted *number);

#endif
