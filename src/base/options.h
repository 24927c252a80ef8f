#ifndef KF_BASE_OPTIONS_H
#define KF_BASE_OPTIONS_H

#include <stddef.h>
#include <string.h>

static inline void kf_options_copy(void *ours, size_t our_size, const void *theirs, size_t first_size) {
    memset(ours, 0, our_size);
    if (theirs) {
        const size_t stated = *(const size_t *)theirs;
        const size_t their_size = stated ? stated : first_size;
        memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    }
}

/* Copies a caller's options, which start with their size and may come from an older header or be NULL. The
 * fields that the caller does not know become zero. A size of 0 stands for the first release's struct, which
 * ended with the field `first_last`. */
#define KF_OPTIONS_COPY(ours, theirs, type, first_last)                                                      \
    kf_options_copy(ours, sizeof(type), theirs, offsetof(type, first_last) + sizeof((ours)->first_last))

#endif
