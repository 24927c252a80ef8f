/* Splits PTX into tokens, passing over comments and strings. */
#ifndef KF_FORMATS_PTX_LEXER_H
#define KF_FORMATS_PTX_LEXER_H

#include "base/text.h"
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct kf_lexer {
    const uint8_t *next, *end;
} kf_lexer;

/* A word, or one other character. Empty at the end of the text. */
typedef struct kf_token {
    const uint8_t *start;
    size_t size;
} kf_token;

/* The text starts after any byte-order mark, and ends at the first NUL. */
kf_lexer kf_lexer_of(const uint8_t *bytes, size_t size);

kf_token kf_next_token(kf_lexer *in);

/* Steps past the next `closer`, or to the end. */
void kf_lexer_skip_past(kf_lexer *in, const char *closer);

/* Steps past the brace that closes the block just opened. False when there is none. */
bool kf_lexer_skip_block(kf_lexer *in);

static inline bool kf_token_starts_with(kf_token word, const char *text) {
    return word.size >= strlen(text) && memcmp(word.start, text, strlen(text)) == 0;
}

static inline bool kf_token_is(kf_token word, const char *text) {
    return word.size == strlen(text) && kf_token_starts_with(word, text);
}

#endif
