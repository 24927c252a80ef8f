#include "rewrite/record_text.h"

#include <inttypes.h>
#include <string.h>

kf_digest kf_digest_from(const kf_sha256 *hash, uint64_t size) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    const kf_sha256_sum sum = kf_sha256_end(hash);
    kf_digest digest = {.for_record = "sha256=", .size = size};
    uint8_t padded[KF_SHA256_SIZE + 1] = {0};
    memcpy(padded, sum.bytes, sizeof sum.bytes);
    memcpy(digest.hex, sum.hex, sizeof sum.hex);
    char *base64 = digest.for_record + strlen(digest.for_record);
    for (size_t bit = 0; bit < KF_SHA256_SIZE * 8; bit += 6)
        base64[bit / 6] = letters[(padded[bit / 8] << 8 | padded[bit / 8 + 1]) >> (10 - bit % 8) & 63];
    return digest;
}

kf_status kf_digest_of(kf_range contents, kf_digest *digest, kf_error *error) {
    kf_sha256 hash = kf_sha256_start();
    kf_window window = {.range = contents};
    kf_status status = KF_OK;
    for (uint64_t at = 0; status == KF_OK && at < contents.size; at += KF_WINDOW_SIZE) {
        const size_t size = (size_t)KF_MIN(contents.size - at, KF_WINDOW_SIZE);
        kf_view view;
        status = kf_window_at(&window, at, size, size, "a file", &view, error);
        if (status == KF_OK)
            kf_sha256_add(&hash, view.bytes, size);
    }
    kf_window_close(&window);
    *digest = kf_digest_from(&hash, contents.size);
    return status;
}

const char *kf_record_edited(kf_pool *pool, const char *text, const kf_map *edits) {
    kf_text edited = {0};
    const char *copied = text;
    for (kf_record_line line; kf_record_next(pool, &text, &line);) {
        const kf_digest *digest = kf_map_get(edits, line.path);
        if (!digest)
            continue;
        kf_text_add_bytes(&edited, copied, (size_t)((*digest->hex ? line.fields : line.start) - copied));
        if (*digest->hex)
            kf_text_add(&edited, "%s%s,%" PRIu64,
                        line.fields > line.start && line.fields[-1] == ',' ? "" : ",", digest->for_record,
                        digest->size);
        copied = *digest->hex ? line.end : line.next;
    }
    kf_text_add_bytes(&edited, copied, strlen(copied));
    return kf_pool_take(pool, &edited);
}

const char *kf_record_package(kf_pool *pool, const char *path) {
    const char *name = path + kf_record_site_size(path);
    return kf_pool_copy(pool, name, KF_MIN(strcspn(name, "-"), strlen(name) - strlen(".dist-info/RECORD")));
}
