/* Where each module and kernel came from. It has a fixed size, and forgets the oldest. */
#ifndef KF_WATCH_RECORDER_HANDLES_H
#define KF_WATCH_RECORDER_HANDLES_H

#include "watch/layout.h"

#include <stdbool.h>

typedef struct kf_origin {
    const void *image, *caller; /* each may be NULL */
    uint64_t name, path; /* of the kernel and of a module's own file, as kf_keep_text gives them, or 0 */
} kf_origin;

void kf_remember(const void *handle, kf_origin origin);

/* All zeros for one that is not known. */
kf_origin kf_recall(const void *handle);

uint64_t kf_keep_text(const char *text);
const char *kf_kept_text(uint64_t kept, char buffer[KF_LOG_TEXT_SIZE]);

/* For the child of a fork, in which no other thread is left. */
void kf_unlock_handles(void);

static inline uint64_t kf_hash_of(const void *handle) {
    return (uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

#endif
