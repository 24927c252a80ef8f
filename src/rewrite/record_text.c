#include "rewrite/record_text.h"

#include "base/array.h"
#include "base/pattern.h"

#include <inttypes.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>

kf_status kf_record_fields(kf_range contents, char fields[KF_RECORD_FIELDS_SIZE], kf_error *error) {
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
    uint8_t digest[SHA256_DIGEST_LENGTH + 1] = {0};
    char base64[SHA256_DIGEST_LENGTH * 8 / 6 + 2] = {0};
    SHA256Final(digest, &hash);
    for (size_t bit = 0; bit < SHA256_DIGEST_LENGTH * 8; bit += 6)
        base64[bit / 6] = letters[(digest[bit / 8] << 8 | digest[bit / 8 + 1]) >> (10 - bit % 8) & 63];
    snprintf(fields, KF_RECORD_FIELDS_SIZE, "sha256=%s,%" PRIu64, base64, contents.size);
    return status;
}

/* What follows the comma after a line's first field, if that field is `path`; otherwise NULL. */
static const char *after_path(const char *line, const char *path) {
    const bool is_quoted = *line == '"';
    line += is_quoted;
    line += strncmp(line, "./", 2) == 0 ? 2 : 0;
    for (; *path; path++, line++) {
        line += is_quoted && *line == '"' && line[1] == '"';
        if (*line != *path && (*line != '\\' || *path != '/'))
            return NULL;
    }
    line += is_quoted && *line == '"';
    return *line == ',' ? line + 1 : NULL;
}

static const char *next_line(const char *line) {
    const char *end = strchr(line, '\n');
    return end ? end + 1 : line + strlen(line);
}

bool kf_record_lists(const kf_text *record, const char *path) {
    for (const char *line = kf_text_string(record); *line; line = next_line(line))
        if (after_path(line, path))
            return true;
    return false;
}

void kf_record_update(kf_text *record, const char *path, const char *fields) {
    kf_text updated = {.failed = record->failed};
    const char *copied = kf_text_string(record);
    for (const char *line = copied; *line; line = next_line(line)) {
        const char *old_fields = after_path(line, path);
        if (!old_fields)
            continue;
        kf_text_add_bytes(&updated, copied, (size_t)((fields ? old_fields : line) - copied));
        kf_text_add(&updated, "%s", fields ? fields : "");
        copied = fields ? old_fields + strcspn(old_fields, "\r\n") : next_line(line);
    }
    kf_text_add_bytes(&updated, copied, strlen(copied));
    kf_text_free(record);
    *record = updated;
}

char *kf_record_package(const char *path) {
    const char *name = path + kf_record_site_size(path);
    return strndup(name, KF_MIN(strcspn(name, "-"), strlen(name) - strlen(".dist-info/RECORD")));
}
