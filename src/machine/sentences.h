/* Adds sentences to the cause and the fix of the `probe` that is in scope. */
#ifndef KF_MACHINE_SENTENCES_H
#define KF_MACHINE_SENTENCES_H

#include "machine/probe.h"

#include <stdio.h>
#include <string.h>

/* Where the next sentence starts. */
static inline char *kf_continuation(char *text, size_t size) {
    size_t length = strlen(text);
    if (length && length + 1 < size)
        text[length++] = ' ';
    return text + length;
}

#define ADD_SENTENCE(text, ...)                                                                              \
    do {                                                                                                     \
        char *end = kf_continuation(text, sizeof(text));                                                     \
        snprintf(end, sizeof(text) - (size_t)(end - (text)), __VA_ARGS__);                                   \
    } while (0)

#define SUMMARY (&probe->machine->summary)
#define CAUSE(...) ADD_SENTENCE(SUMMARY->cause, __VA_ARGS__)
#define FIX(...) ADD_SENTENCE(SUMMARY->fix, __VA_ARGS__)

/* Adds the driver's own words for its error to the cause. */
static inline void kf_probe_quote_error(kf_probe *probe) {
    const int error = SUMMARY->cuda_error;
    const char *words = NULL;
    if (!probe->cuda.call.error_string || probe->cuda.call.error_string(error, &words) || !words)
        words = "error";
    CAUSE("The driver does not start: %.200s (%d).", words, error);
}

#endif
