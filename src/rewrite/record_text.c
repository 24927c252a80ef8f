#include "rewrite/record_text.h"

#include <inttypes.h>
#include <jansson.h>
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

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_conda_link(const json_t *each) {
    return strcmp(text_of(each, "path_type"), "softlink") == 0;
}

static json_t *conda_entries(const json_t *record) {
    const json_t *installed = json_object_get(record, "paths_data");
    return json_object_get(installed ? installed : record, "paths");
}

kf_conda_lines kf_conda_list_read(kf_pool *pool, const char *text) {
    json_t *record = json_loads(text, 0, NULL);
    const json_t *entries = conda_entries(record);
    kf_conda_lines lines = {0};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *each = json_array_get(entries, i);
        KF_APPEND(pool, lines,
                  (kf_conda_line){kf_pool_string(pool, text_of(each, "_path")),
                                  kf_pool_string(pool, text_of(each, "sha256_in_prefix")),
                                  is_conda_link(each)});
    }
    json_decref(record);
    return lines;
}

/* `sha256` is that of the file in the package. It follows too, unless the installer had changed the file. */
static void edit_conda_entry(json_t *each, const kf_digest *digest, bool is_installed) {
    const char *installed = text_of(each, "sha256_in_prefix");
    if (is_conda_link(each) && !*text_of(each, is_installed ? "sha256_in_prefix" : "sha256"))
        return;
    if (*text_of(each, "sha256") && (!*installed || strcmp(installed, text_of(each, "sha256")) == 0))
        json_object_set_new(each, "sha256", json_string(digest->hex));
    if (is_installed)
        json_object_set_new(each, "sha256_in_prefix", json_string(digest->hex));
    if (json_object_get(each, "size_in_bytes"))
        json_object_set_new(each, "size_in_bytes", json_integer((json_int_t)digest->size));
}

/* An item is a path, or an object that has one. */
static void edit_conda_array(json_t *items, const kf_map *edits, bool is_installed) {
    for (size_t i = json_array_size(items); i--;) {
        json_t *each = json_array_get(items, i);
        const kf_digest *digest =
            kf_map_get(edits, json_is_string(each) ? json_string_value(each) : text_of(each, "_path"));
        if (digest && !*digest->hex)
            json_array_remove(items, i);
        else if (digest && json_is_object(each))
            edit_conda_entry(each, digest, is_installed);
    }
}

const char *kf_conda_list_edited(kf_pool *pool, const char *text, const kf_map *edits) {
    json_t *record = json_loads(text, 0, NULL);
    if (!record)
        return text;
    edit_conda_array(conda_entries(record), edits, json_object_get(record, "paths_data"));
    edit_conda_array(json_object_get(record, "files"), edits, true);
    const size_t size = json_dumpb(record, NULL, 0, JSON_INDENT(2));
    char *bytes = kf_pool_allocate(pool, size + 1);
    json_dumpb(record, bytes, size, JSON_INDENT(2));
    json_decref(record);
    return bytes;
}

const char *kf_conda_package(kf_pool *pool, const char *name) {
    size_t size = strlen(name);
    for (int dashes = 0; size && dashes < 2;)
        dashes += name[--size] == '-';
    return size ? kf_pool_copy(pool, name, size) : NULL;
}
