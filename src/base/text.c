#include "base/text.h"

#include "base/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(kf_text *text, size_t more) {
    if (!text->failed && !kf_array_reserve(&text->data, &text->capacity, text->size + more + 1, 1))
        text->failed = true;
    return !text->failed;
}

void kf_text_add_bytes(kf_text *text, const char *bytes, size_t size) {
    if (!make_room(text, size))
        return;
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

void kf_text_add_list(kf_text *text, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size < 0)
        text->failed = true;
    else if (make_room(text, (size_t)size))
        text->size += (size_t)vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
}

void kf_text_add(kf_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kf_text_add_list(text, format, arguments);
    va_end(arguments);
}

static bool is_harmless(uint32_t code) {
    const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return !control && !reorders_text && !surrogate && code <= 0x10ffff;
}

/* The length of the harmless character at `bytes`, or 0. mbrtowc would depend on the caller's locale. */
static size_t harmless_length(const unsigned char *bytes) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return is_harmless(bytes[0]);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code >= smallest[length] && is_harmless(code) ? length : 0;
}

void kf_text_add_printable(kf_text *text, const char *untrusted) {
    while (*untrusted) {
        size_t run = 0;
        for (size_t step; (step = harmless_length((const unsigned char *)untrusted + run)) != 0;)
            run += step;
        kf_text_add_bytes(text, untrusted, run);
        untrusted += run;
        if (*untrusted)
            kf_text_add(text, "\\x%02x", (unsigned char)*untrusted++);
    }
}

void kf_text_add_shell_word(kf_text *text, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    kf_text_add(text, "%s", quote);
    for (; *word; word++)
        kf_text_add(text, *word == '\'' ? "'\\''" : "%c", *word);
    kf_text_add(text, "%s", quote);
}

/* PowerShell also takes typographic quotes for quotes. */
bool kf_can_quote_for_windows(const char *word) {
    for (const char *at = word; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("\"%$`", *at) || (*at == '\\' && !at[1]) ||
            (strncmp(at, "\xe2\x80", 2) == 0 && at[2] && strchr("\x9c\x9d\x9e", at[2])))
            return false;
    return true;
}

void kf_text_add_shell_path(kf_text *text, const char *path) {
#ifdef _WIN32
    kf_text_add(text, "\"%s\"", kf_can_quote_for_windows(path) ? path : "FILE");
#else
    kf_text_add_shell_word(text, path);
#endif
}

void kf_text_add_size(kf_text *text, uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        kf_text_add_count(text, (size_t)bytes, "byte");
        return;
    }
    size_t unit = 0;
    double amount = (double)bytes / 1024;
    for (; amount >= 1024 && unit + 1 < KF_COUNT(units); unit++)
        amount /= 1024;
    kf_text_add(text, "%.1f %s", amount, units[unit]);
}

void kf_text_add_count(kf_text *text, size_t count, const char *noun) {
    kf_text_add(text, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *kf_list_separator(size_t index, size_t count) {
    if (index == 0)
        return "";
    return index + 1 == count ? " and " : ", ";
}

const char *kf_text_string(const kf_text *text) {
    return text->data ? text->data : "";
}

char *kf_text_take(kf_text *text) {
    kf_text_add_bytes(text, "", 0);
    char *taken = text->data;
    if (text->failed) {
        free(taken);
        taken = NULL;
    }
    *text = (kf_text){0};
    return taken;
}

void kf_text_free(kf_text *text) {
    free(text->data);
    *text = (kf_text){0};
}
