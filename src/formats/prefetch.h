/* Fetches the headers of many small fatbins from a cold disk. Each header says where the next one is, so a
 * plain walk waits for the disk once for each, and cuFFT has 24,000. */
#ifndef KF_FORMATS_PREFETCH_H
#define KF_FORMATS_PREFETCH_H

#include "formats/reader.h"

/* Watches the pace of a walk. All zeros is one that has not begun. */
typedef struct kf_walk_pace {
    size_t fatbins;
    long earlier_waits;
} kf_walk_pace;

/* Counts a fatbin. Once, if many of them had to be waited for, it brings the headers in `rest` into the
 * system's cache. */
void kf_prefetch_if_slow(kf_walk_pace *pace, kf_range rest);

#endif
