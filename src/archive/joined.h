/* Archives that are joined end to end, as `cat` leaves them and as an initramfs is. */
#ifndef KF_ARCHIVE_JOINED_H
#define KF_ARCHIVE_JOINED_H

#include "archive/member.h"

/* Start one with `whole` set and the rest zero. It must not move. */
typedef struct kf_joined {
    kf_stream *whole;
    kf_rest rest; /* for the reader of each part to fill */
    kf_stream part;
    kf_source in_place;
    kf_text ahead; /* taken from `whole`, and not yet given to `part` */
    size_t ahead_at, count;
} kf_joined;

/* Once a reader has returned, peeks at what follows the part that it read. `*next` is NULL when nothing does.
 */
kf_status kf_joined_next(kf_joined *joined, kf_stream **next, kf_error *error);

void kf_joined_free(kf_joined *joined);

#endif
