/* A growing string. All zeros is an empty one. A failed allocation is remembered, so that a writer checks
 * once, at the end. */
#ifndef KF_BASE_TEXT_H
#define KF_BASE_TEXT_H

#include "base/error.h"

#include <stdarg.h>

#define KF_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct kf_text {
    char *data;
    size_t size, capacity;
    bool failed;
} kf_text;

void kf_text_add(kf_text *text, const char *format, ...) KF_PRINTF(2);
void kf_text_add_list(kf_text *text, const char *format, va_list arguments);
void kf_text_add_bytes(kf_text *text, const char *bytes, size_t size);

/* Adds text from outside. Control characters and bytes that are not UTF-8 become \xNN. */
void kf_text_add_printable(kf_text *text, const char *untrusted);

/* Adds one word of a POSIX shell's command, quoted if need be. */
void kf_text_add_shell_word(kf_text *text, const char *word);

/* Whether cmd and PowerShell both take a word between double quotes as it stands. */
bool kf_can_quote_for_windows(const char *word);

/* Adds a path for this system's shells. On Windows, one that cannot be quoted becomes the word FILE. */
void kf_text_add_shell_path(kf_text *text, const char *path);

/* "812 bytes", "1.4 MiB". */
void kf_text_add_size(kf_text *text, uint64_t bytes);

/* "1 module", "3 modules". */
void kf_text_add_count(kf_text *text, size_t count, const char *noun);

/* What goes before item `index` of `count` in "a, b and c". */
const char *kf_list_separator(size_t index, size_t count);

/* Never NULL; valid until the next change. */
const char *kf_text_string(const kf_text *text);

/* Hands the string over and leaves `text` empty. NULL if an allocation failed. */
char *kf_text_take(kf_text *text);

void kf_text_free(kf_text *text);

#endif
