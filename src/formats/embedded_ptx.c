#include "formats/hosts.h"

#include "base/array.h"
#include "base/limits.h"
#include "base/words.h"
#include "formats/ptx.h"
#include "formats/ptx_lexer.h"

enum { LONGEST_HEADER = 256, GROWTH = 8 };

static bool opens_declaration(kf_token word) {
    static const char *const words[] = {".entry",  ".func",    ".visible", ".extern", ".weak",
                                        ".common", ".global",  ".const",   ".shared", ".local",
                                        ".alias",  ".section", ".pragma",  ".tex"};
    for (size_t i = 0; i < KF_COUNT(words); i++)
        if (kf_token_is(word, words[i]))
            return true;
    return false;
}

/* A template has a placeholder such as %s, $0 or {} for the name. */
static bool is_kernel_name(kf_token name, kf_token next) {
    return name.size && (name.start[0] == '_' || (uint8_t)(kf_lower((char)name.start[0]) - 'a') < 26) &&
           !memchr(name.start, '%', name.size) && next.size && strchr("({.", next.start[0]);
}

/* Steps past the semicolon or the block that ends a declaration. False when it is not whole. */
static bool skip_declaration(kf_lexer *in, kf_token word, bool *has_kernel) {
    bool is_kernel = false;
    bool has_value = false;
    for (; word.size && !kf_token_is(word, KF_PTX_MARK); word = kf_next_token(in)) {
        if (kf_token_is(word, ".entry")) {
            const kf_token name = kf_next_token(in);
            is_kernel = is_kernel_name(name, kf_next_token(&(kf_lexer){in->next, in->end}));
            if (!is_kernel)
                return false;
        } else if (kf_token_is(word, ".pragma") && is_kernel) { /* it has a semicolon of its own */
            kf_next_token(in);
        } else if (kf_token_is(word, ";")) {
            return true;
        } else if (kf_token_is(word, "{")) {
            if (!kf_lexer_skip_block(in))
                return false;
            *has_kernel |= is_kernel;
            if (!has_value)
                return true;
        }
        has_value |= kf_token_is(word, "=");
    }
    return false;
}

size_t kf_ptx_module_size(const kf_view *text, size_t *looked_at) {
    kf_lexer in = kf_lexer_of(text->bytes, text->size);
    const uint8_t *end = text->bytes;
    bool has_kernel = false;
    bool is_whole = kf_token_is(kf_next_token(&in), KF_PTX_MARK);
    bool in_line = true; /* of a directive that ends with its line */
    for (kf_token word; is_whole && (word = kf_next_token(&in)).size;) {
        if (opens_declaration(word)) {
            is_whole = skip_declaration(&in, word, &has_kernel);
            end = in.next;
            in_line = false;
        } else if (kf_token_is(word, ".target") || kf_token_is(word, ".address_size") ||
                   kf_token_is(word, ".file")) {
            in_line = true;
        } else if (!in_line || kf_token_is(word, KF_PTX_MARK)) {
            break;
        }
    }
    *looked_at = (size_t)(in.next - text->bytes);
    return is_whole && has_kernel ? (size_t)(end - text->bytes) : 0;
}

kf_status kf_embedded_ptx_describe(kf_range rest, kf_image *image, size_t *looked_at, kf_error *error) {
    *image = (kf_image){.offset = rest.offset};
    *looked_at = 0;
    const uint64_t most = KF_MIN(rest.size, KF_MAX_IMAGE_BYTES);
    for (uint64_t size = KF_MIN(LONGEST_HEADER, most);; size = KF_MIN(size * GROWTH, most)) {
        kf_view text;
        KF_TRY(kf_view_open(rest, 0, size, "PTX", &text, error));
        const bool has_header = kf_ptx_describe(&text, image, NULL) == KF_OK;
        if (has_header)
            image->stored_size = image->size = kf_ptx_module_size(&text, looked_at);
        kf_view_close(&text);
        if (!has_header || *looked_at < size || size == rest.size)
            return KF_OK;
        if (size == most)
            return KF_FAIL(error, KF_ERROR_LIMIT, "PTX in a data section is past the limit for one image");
    }
}
