/* An archive is a header, the code objects, and a table in MessagePack. */
#include "formats/kpack.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/decompress.h"
#include "formats/msgpack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROCESSOR_MARK "@GFXARCH@"

enum { HEADER_SIZE = 16, ZSTD_HEADER_SIZE = 18, LONGEST_REFERENCE = 64 * 1024 };

/* A reader that stands before the value of `key`; one that has failed when the map lacks it. */
static kf_msgpack value_of(kf_msgpack map, const char *key) {
    for (uint64_t left = kf_msgpack_next(&map).children / 2; left && !map.failed; left--) {
        if (kf_msgpack_is(kf_msgpack_skip(&map), key))
            return map;
        kf_msgpack_skip(&map);
    }
    return (kf_msgpack){.failed = true};
}

static kf_msgpack_item item_of(kf_msgpack map, const char *key) {
    kf_msgpack value = value_of(map, key);
    return kf_msgpack_next(&value);
}

static char *text_of(kf_msgpack_item item, char text[KF_MAX_MEMBER_NAME]) {
    snprintf(text, KF_MAX_MEMBER_NAME, "%.*s", item.text ? (int)KF_MIN(item.number, KF_MAX_MEMBER_NAME) : 0,
             item.text ? item.text : "");
    return text;
}

static kf_status not_valid(kf_error *error) {
    return KF_FAIL(error, KF_ERROR_DAMAGED, "cut short or damaged: its kpack table is not valid");
}

typedef struct archive {
    kf_range file;
    KF_ARRAY(kf_image) stored; /* by ordinal, with no target */
} archive;

static kf_status add_stored(archive *in, uint64_t offset, kf_image image, kf_error *error) {
    kf_range bytes;
    KF_TRY(kf_slice(in->file, offset, image.stored_size, "a code object", &bytes, error));
    if (in->stored.count == KF_MAX_IMAGES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it has more than the limit of %d images", KF_MAX_IMAGES);
    image.offset = bytes.offset;
    return KF_PUSH(in->stored, image) ? KF_OK : KF_FAIL_MEMORY(error);
}

static kf_status list_plain(archive *in, kf_msgpack blobs, kf_error *error) {
    for (uint64_t left = kf_msgpack_next(&blobs).children; left && !blobs.failed; left--) {
        const uint64_t size = item_of(blobs, "size").number;
        KF_TRY(add_stored(in, item_of(blobs, "offset").number, (kf_image){.stored_size = size, .size = size},
                          error));
        kf_msgpack_skip(&blobs);
    }
    return blobs.failed ? not_valid(error) : KF_OK;
}

/* A count, and then each frame after its size. */
static kf_status list_frames(archive *in, uint64_t at, kf_error *error) {
    uint8_t bytes[4 + ZSTD_HEADER_SIZE];
    KF_TRY(kf_read(in->file, at, bytes, 4, "the count of code objects", error));
    at += 4;
    for (uint32_t left = kf_u32(bytes); left; left--) {
        KF_TRY(kf_read(in->file, at, bytes, sizeof bytes, "a code object", error));
        const kf_image image = {.compression = KF_COMPRESSION_ZSTD,
                                .stored_size = kf_u32(bytes),
                                .size = kf_zstd_content_size(bytes + 4, ZSTD_HEADER_SIZE)};
        KF_TRY(add_stored(in, at + 4, image, error));
        at += 4 + image.stored_size;
    }
    return KF_OK;
}

static kf_status add_images(const archive *in, kf_msgpack *by_target, kf_contents *contents,
                            kf_error *error) {
    for (uint64_t left = kf_msgpack_next(by_target).children / 2; left && !by_target->failed; left--) {
        char name[KF_MAX_MEMBER_NAME];
        text_of(kf_msgpack_skip(by_target), name);
        kf_msgpack value = value_of(*by_target, "ordinal");
        const uint64_t ordinal = kf_msgpack_next(&value).number;
        if (value.failed || ordinal >= in->stored.count)
            return not_valid(error);
        kf_image image = in->stored.items[ordinal];
        image.size = image.size ? image.size : item_of(*by_target, "original_size").number;
        if (kf_target_parse(name, &image.target, NULL) != KF_OK)
            image.target = (kf_target){0};
        image.opaque = image.target.kind != KF_CODE_AMD || image.size == 0;
        KF_TRY(kf_contents_add_image(contents, image, error));
        kf_msgpack_skip(by_target);
    }
    return KF_OK;
}

static bool is_key_of(const char *key, const char *binary) {
    return strncmp(key, binary, strlen(binary)) == 0 && strchr("#", key[strlen(binary)]);
}

static kf_status add_modules(const archive *in, kf_msgpack by_key, const char *binary, kf_contents *contents,
                             kf_error *error) {
    for (uint64_t left = kf_msgpack_next(&by_key).children / 2; left && !by_key.failed; left--) {
        char key[KF_MAX_MEMBER_NAME];
        text_of(kf_msgpack_skip(&by_key), key);
        if (binary && !is_key_of(key, binary)) {
            kf_msgpack_skip(&by_key);
            continue;
        }
        const kf_module module = {.format = KF_FORMAT_KPACK,
                                  .section = kf_contents_keep_string(contents, key),
                                  .offset = in->file.offset};
        KF_TRY(module.section ? kf_contents_add_module(contents, module, error) : KF_FAIL_MEMORY(error));
        KF_TRY(add_images(in, &by_key, contents, error));
    }
    return by_key.failed ? not_valid(error) : KF_OK;
}

static kf_status list_stored(archive *in, kf_msgpack table, kf_error *error) {
    const kf_msgpack_item scheme = item_of(table, "compression_scheme");
    if (kf_msgpack_is(scheme, "zstd-per-kernel"))
        return list_frames(in, item_of(table, "zstd_offset").number, error);
    if (kf_msgpack_is(scheme, "none"))
        return list_plain(in, value_of(table, "blobs"), error);
    return scheme.text ? KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                                 "it is a kpack file whose compression kernfit does not read")
                       : not_valid(error);
}

kf_status kf_kpack_read(kf_range file, const char *binary, kf_contents *contents, kf_error *error) {
    uint8_t header[HEADER_SIZE];
    KF_TRY(kf_read(file, 0, header, sizeof header, "the kpack header", error));
    if (memcmp(header, KF_KPACK_MAGIC, 4) != 0 || kf_u32(header + 4) != 1)
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is not a kpack file of version 1");
    const uint64_t start = kf_u64(header + 8);
    if (start >= file.size)
        return not_valid(error);
    if (file.size - start > KF_MAX_TABLE_BYTES)
        return KF_FAIL(error, KF_ERROR_LIMIT, "its kpack table is past the limit for one table");
    kf_view bytes;
    KF_TRY(kf_view_open(file, start, file.size - start, "the kpack table", &bytes, error));
    const kf_msgpack table = {bytes.bytes, bytes.size, false};
    archive in = {.file = file};
    kf_msgpack past = table;
    kf_msgpack_skip(&past);
    kf_status status = past.failed ? not_valid(error) : list_stored(&in, table, error);
    if (status == KF_OK)
        status = add_modules(&in, value_of(table, "toc"), binary, contents, error);
    free(in.stored.items);
    kf_view_close(&bytes);
    return status;
}

/* A manifest such as blas.kpm lies beside the archives that it lists. */
static void make_pattern(char *path, kf_text *pattern) {
    const char *mark = strstr(path, PROCESSOR_MARK);
    const char *extension = strrchr(path, '.');
    if (mark)
        kf_text_add(pattern, "%.*s*%s", (int)(mark - path), path, mark + strlen(PROCESSOR_MARK));
    else if (extension && strcmp(extension, ".kpm") == 0)
        kf_text_add(pattern, "%.*s*.kpack", (int)(extension - path), path);
    else
        kf_text_add(pattern, "%s", path);
}

static kf_status keep_reference(kf_msgpack fields, kf_contents *contents, kf_error *error) {
    char text[KF_MAX_MEMBER_NAME];
    kf_msgpack paths = value_of(fields, "kpack_search_paths");
    kf_text patterns = {0};
    const uint64_t count = kf_msgpack_next(&paths).children;
    if (count > KF_MAX_KPACK_PATHS)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it names more than the limit of %d kpack files",
                       KF_MAX_KPACK_PATHS);
    for (uint64_t i = 0; i < count; i++) {
        kf_text_add(&patterns, "%s", i ? "\n" : "");
        make_pattern(text_of(kf_msgpack_skip(&paths), text), &patterns);
    }
    contents->kpack.patterns =
        patterns.failed ? NULL : kf_contents_keep_string(contents, kf_text_string(&patterns));
    contents->kpack.binary = kf_contents_keep_string(contents, text_of(item_of(fields, "kernel_name"), text));
    kf_text_free(&patterns);
    if (!contents->kpack.patterns || !contents->kpack.binary)
        return KF_FAIL_MEMORY(error);
    return paths.failed || !count || !text[0] ? not_valid(error) : KF_OK;
}

kf_status kf_kpack_read_reference(kf_range section, kf_module model, kf_contents *contents, kf_error *error) {
    kf_view bytes;
    KF_TRY(kf_view_open(section, 0, KF_MIN(section.size, LONGEST_REFERENCE), "a kpack reference", &bytes,
                        error));
    const kf_status status = keep_reference((kf_msgpack){bytes.bytes, bytes.size, false}, contents, error);
    kf_view_close(&bytes);
    KF_TRY(status);
    model.format = KF_FORMAT_KPACK;
    model.offset = section.offset;
    KF_TRY(kf_contents_add_module(contents, model, error));
    return kf_contents_add_image(contents, (kf_image){.offset = section.offset, .opaque = true}, error);
}
