/* What a program or script carries after its own end: an AppImage's files, or an installer's. */
#ifndef KF_ARCHIVE_PAYLOAD_H
#define KF_ARCHIVE_PAYLOAD_H

#include "archive/archive.h"

enum { KF_MOST_PAYLOADS = 2 };

typedef struct kf_payload {
    kf_range bytes;                  /* of size 0 when there is none */
    const kf_archive_format *format; /* NULL when its first bytes tell */
    bool is_unknown;                 /* there is binary data, of no known format */
} kf_payload;

/* Whether it is a script, and the bytes that were peeked at do not show that it is all text. */
bool kf_script_may_have_payload(const kf_stream *stream);

/* `stream` is a program or such a script, and lies in a range. */
kf_status kf_find_payloads(const kf_stream *stream, kf_payload payloads[KF_MOST_PAYLOADS], kf_error *error);

#endif
