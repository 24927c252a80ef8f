#include "rewrite/record_text.h"

#include <inttypes.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>

kf_status kf_digest_of(kf_range contents, kf_digest *digest, kf_error *error) {
    SHA2_CTX hash;
    SHA256Init(&hash);
    kf_window window = {.range = contents};
    kf_status status = KF_OK;
    for (uint64_t at = 0; status == KF_OK && at < contents.size; at += KF_WINDOW_SIZE) {
        const size_t size = (size_t)KF_MIN(contents.size - at, KF_WINDOW_SIZE);
        kf_view view;
        status = kf_window_at(&window, at, size, size, "a file", &view, error);
        if (status == KF_OK)
            SHA256Update(&hash, view.bytes, size);
    }
    kf_window_close(&window);
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint8_t sum[SHA256_DIGEST_LENGTH + 1] = {0};
    SHA256Final(sum, &hash);
    *digest = (kf_digest){.for_record = "sha256=", .size = contents.size};
    char *base64 = digest->for_record + strlen(digest->for_record);
    for (size_t bit = 0; bit < SHA256_DIGEST_LENGTH * 8; bit += 6)
        base64[bit / 6] = letters[(sum[bit / 8] << 8 | sum[bit / 8 + 1]) >> (10 - bit % 8) & 63];
    for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++)
        snprintf(digest->hex + 2 * i, sizeof digest->hex - 2 * i, "%02x", sum[i]);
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
