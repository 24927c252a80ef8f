#include "base/words.h"

#include "base/array.h"

#include <string.h>

const char *kf_skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

bool kf_skip_word(const char **text, const char *lower_word) {
    size_t length = 0;
    for (; lower_word[length]; length++)
        if (kf_lower((*text)[length]) != lower_word[length])
            return false;
    *text += length;
    return true;
}

bool kf_is_word(const char *text, const char *lower_word) {
    return kf_skip_word(&text, lower_word) && !*kf_skip_spaces(text);
}

const char *kf_find_word(const char *text, const char *lower_word) {
    for (; *text; text++) {
        const char *rest = text;
        if (kf_skip_word(&rest, lower_word))
            return text;
    }
    return NULL;
}

bool kf_skip_number(const char **text, int *number) {
    const size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 6)
        return false;
    for (*number = 0; kf_is_digit(**text); ++*text)
        *number = *number * 10 + (**text - '0');
    return true;
}

bool kf_dotted_parse(const char *text, kf_dotted *number) {
    *number = (kf_dotted){0};
    do {
        if (number->count == KF_COUNT(number->parts) ||
            !kf_skip_number(&text, &number->parts[number->count++]))
            return false;
    } while (kf_skip_word(&text, "."));
    return *kf_skip_spaces(text) == '\0';
}
