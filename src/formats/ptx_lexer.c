#include "formats/ptx_lexer.h"

#include "base/words.h"
#include "formats/search.h"

kf_lexer kf_lexer_of(const uint8_t *bytes, size_t size) {
    const uint8_t *nul = memchr(bytes, 0, size);
    const bool has_mark = size >= 3 && memcmp(bytes, KF_BYTE_ORDER_MARK, 3) == 0;
    return (kf_lexer){has_mark ? bytes + 3 : bytes, nul ? nul : bytes + size};
}

static bool is_word_byte(uint8_t byte) {
    return (uint8_t)((byte | 0x20) - 'a') < 26 || kf_is_digit((char)byte) || byte == '_' || byte == '$' ||
           byte == '.' || byte == '%';
}

void kf_lexer_skip_past(kf_lexer *in, const char *closer) {
    const size_t left = (size_t)(in->end - in->next);
    const size_t size = strlen(closer);
    const uint8_t *found =
        size == 1 ? memchr(in->next, *closer, left) : in->next + kf_search(in->next, left, closer, size);
    in->next = found && found < in->end ? found + size : in->end;
}

/* Steps over a comment or a string, if one starts here. */
static bool skip_aside(kf_lexer *in) {
    const bool slash = in->next[0] == '/' && in->end - in->next > 1;
    if (in->next[0] == '"') {
        in->next++;
        kf_lexer_skip_past(in, "\"");
    } else if (slash && (in->next[1] == '/' || in->next[1] == '*')) {
        in->next += 2;
        kf_lexer_skip_past(in, in->next[-1] == '/' ? "\n" : "*/");
    } else {
        return false;
    }
    return true;
}

kf_token kf_next_token(kf_lexer *in) {
    while (in->next < in->end && (*in->next <= ' ' ? (in->next++, true) : skip_aside(in)))
        continue;
    const uint8_t *start = in->next;
    if (in->next < in->end && is_word_byte(*in->next++))
        while (in->next < in->end && is_word_byte(*in->next))
            in->next++;
    return (kf_token){start, (size_t)(in->next - start)};
}

/* Steps to the next brace, slash or quote, or to near the end. Nearly all PTX passes through here. */
static void skip_instructions(kf_lexer *in) {
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    for (bytes each; in->end - in->next > (ptrdiff_t)sizeof each; in->next += sizeof each) {
        memcpy(&each, in->next, sizeof each);
        const halves hits = (halves)((each == '{') | (each == '}') | (each == '/') | (each == '"'));
        if (hits[0] | hits[1]) {
            in->next += hits[0] ? __builtin_ctzll(hits[0]) / 8 : 8 + __builtin_ctzll(hits[1]) / 8;
            return;
        }
    }
}

bool kf_lexer_skip_block(kf_lexer *in) {
    for (size_t depth = 1; in->next < in->end;) {
        skip_instructions(in);
        const uint8_t byte = *in->next;
        if ((byte == '/' || byte == '"') && skip_aside(in))
            continue;
        in->next++;
        depth += byte == '{';
        if (byte == '}' && --depth == 0)
            return true;
    }
    return false;
}
