#include "archive/joined.h"

#include "archive/zip.h"
#include "base/array.h"
#include "base/limits.h"

#include <string.h>

static kf_status pull_rest(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    kf_joined *joined = context;
    *got = KF_MIN(size, joined->ahead.size - joined->ahead_at);
    if (*got == 0)
        return kf_stream_read(joined->whole, out, size, got, error);
    memcpy(out, joined->ahead.data + joined->ahead_at, *got);
    joined->ahead_at += *got;
    return KF_OK;
}

/* `unread` becomes what is ahead, followed by all that `part` has not handed out. */
static kf_status restart_stream(kf_joined *joined, kf_text *unread, kf_error *error) {
    const kf_stream *part = &joined->part;
    if (part->position < part->start_size)
        kf_text_add_bytes(unread, (const char *)part->start + part->position,
                          part->start_size - (size_t)part->position);
    kf_text_add_bytes(unread, kf_text_string(&joined->ahead) + joined->ahead_at,
                      joined->ahead.size - joined->ahead_at);
    kf_text_free(&joined->ahead);
    joined->ahead = *unread;
    *unread = (kf_text){0};
    joined->part = (kf_stream){.pull = pull_rest, .context = joined};
    for (size_t got = 1; got;) {
        for (joined->ahead_at = 0; joined->ahead_at < joined->ahead.size; joined->ahead_at++)
            if (joined->ahead.data[joined->ahead_at])
                return KF_OK;
        char piece[16 * 1024];
        KF_TRY(kf_stream_read(joined->whole, piece, sizeof piece, &got, error));
        joined->ahead.size = joined->ahead_at = 0;
        kf_text_add_bytes(&joined->ahead, piece, got);
    }
    return KF_OK;
}

static kf_status restart_range(kf_joined *joined, kf_text *unread, kf_error *error) {
    const kf_stream *last = joined->count ? &joined->part : joined->whole;
    uint64_t at = last->position - unread->size;
    kf_text_free(unread);
    KF_TRY(kf_skip_padding(last->range, &at, error));
    joined->in_place =
        kf_source_of_range((kf_range){last->range.source, last->range.offset + at, last->range.size - at});
    joined->part = kf_stream_of_range(kf_range_of(&joined->in_place));
    return KF_OK;
}

kf_status kf_joined_next(kf_joined *joined, kf_stream **next, kf_error *error) {
    *next = NULL;
    while (joined->rest.reached) {
        joined->rest.reached = false;
        KF_TRY((joined->whole->pull ? restart_stream : restart_range)(joined, &joined->rest.unread, error));
        KF_TRY(kf_stream_peek(&joined->part, error));
        if (joined->part.start_size == 0)
            return KF_OK;
        if (++joined->count >= KF_MAX_PARTS)
            return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d parts", KF_MAX_PARTS);
        /* A zip file that is read in order ends before its directory. */
        KF_TRY(kf_skip_zip_directory(&joined->part, &joined->rest.reached, error));
        *next = joined->rest.reached ? NULL : &joined->part;
    }
    return KF_OK;
}

void kf_joined_free(kf_joined *joined) {
    kf_text_free(&joined->rest.unread);
    kf_text_free(&joined->ahead);
}
