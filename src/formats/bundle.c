#include "formats/bundle.h"

#include "base/limits.h"
#include "formats/decompress.h"

#include <inttypes.h>
#include <string.h>

enum { MAGIC_SIZE = sizeof KF_BUNDLE_MAGIC - 1, ID_SIZE = 256, DIRECTORY_SIZE = 16384, METHOD_ZSTD = 1 };

bool kf_bundle_target(const char *id, kf_target *target) {
    if (strncmp(id, "host-", 5) == 0)
        return false;
    /* Targets hold dashes too, so look for where one starts. */
    for (const char *dash = strchr(id, '-'); dash; dash = strchr(dash + 1, '-'))
        if (kf_target_parse(dash + 1, target, NULL) == KF_OK)
            return true;
    *target = (kf_target){0};
    return strstr(id, "-amd") || strstr(id, "-nvptx");
}

/* Adds the images that `directory` lists, each like `model`, and finds where the last of them ends. */
static kf_status read_directory(kf_range directory, uint64_t bundle_size, kf_image model,
                                kf_contents *contents, uint64_t *end, kf_error *error) {
    uint8_t bytes[MAGIC_SIZE + 8];
    KF_TRY(kf_read(directory, 0, bytes, sizeof bytes, "a bundle's header", error));
    if (memcmp(bytes, KF_BUNDLE_MAGIC, MAGIC_SIZE) != 0)
        return KF_DAMAGED(error, "there should be an offload bundle at offset %" PRIu64, model.offset);
    uint64_t at = *end = sizeof bytes;
    for (uint64_t left = kf_u64(bytes + MAGIC_SIZE); left; left--) {
        uint8_t entry[24];
        char id[ID_SIZE] = {0};
        KF_TRY(kf_read(directory, at, entry, sizeof entry, "a bundle's entry", error));
        const uint64_t offset = kf_u64(entry);
        const uint64_t size = kf_u64(entry + 8);
        const uint64_t id_size = kf_u64(entry + 16);
        if (id_size == 0 || id_size >= ID_SIZE || (size && offset < at) || offset > bundle_size ||
            size > bundle_size - offset)
            return KF_FAIL(error, KF_ERROR_DAMAGED,
                           "cut short or damaged: an entry lies outside the bundle at offset %" PRIu64,
                           model.offset);
        KF_TRY(kf_read(directory, at + sizeof entry, id, (size_t)id_size, "a bundle's entry", error));
        at += sizeof entry + id_size;
        *end = KF_MAX(*end, KF_MAX(at, offset + size));
        kf_image image = model;
        if (!kf_bundle_target(id, &image.target) || size == 0)
            continue;
        image.size = size;
        image.opaque = image.target.kind != KF_CODE_AMD;
        if (image.compression == KF_COMPRESSION_NONE) {
            image.offset += offset;
            image.stored_size = size;
        } else {
            image.bundle_offset = offset;
        }
        KF_TRY(kf_contents_add_image(contents, image, error));
    }
    return KF_OK;
}

static kf_status read_compressed(kf_range rest, kf_contents *contents, uint64_t *end, kf_error *error) {
    static const uint8_t header_sizes[] = {0, 20, 24, 32};
    uint8_t header[32];
    KF_TRY(kf_read(rest, 0, header, sizeof header, "a compressed bundle's header", error));
    const unsigned version = kf_u16(header + 4);
    const bool is_zstd = kf_u16(header + 6) == METHOD_ZSTD;
    const kf_image unknown = {.compression = KF_COMPRESSION_OTHER, .offset = rest.offset, .opaque = true};
    *end = rest.size;
    if (version < 1 || version > 3 || (version == 1 && !is_zstd))
        return kf_contents_add_image(contents, unknown, error);
    const uint64_t header_size = header_sizes[version];
    const uint64_t raw_size = version == 3 ? kf_u64(header + 16) : kf_u32(header + 4 + 4 * version);
    kf_range stored = {rest.source, rest.offset + header_size, rest.size - header_size};
    uint64_t stored_size = (version == 3 ? kf_u64(header + 8) : kf_u32(header + 8)) - header_size;
    if (version == 1)
        KF_TRY(kf_zstd_frame_size(stored, &stored_size, error));
    KF_TRY(kf_slice(rest, header_size, stored_size, "a compressed bundle", &stored, error));
    *end = header_size + stored_size;
    if (!is_zstd || !kf_can_decompress(KF_COMPRESSION_ZSTD))
        return kf_contents_add_image(contents, unknown, error);
    if (raw_size > KF_MAX_EXPANSION_BASE + stored_size * KF_MAX_EXPANSION)
        return KF_FAIL(error, KF_ERROR_LIMIT,
                       "a compressed bundle claims %" PRIu64 " MiB, past the limit for its size",
                       raw_size / KF_MIB);

    uint8_t directory[DIRECTORY_SIZE];
    const kf_source start = kf_source_of_memory(directory, (size_t)KF_MIN(raw_size, sizeof directory));
    KF_TRY(kf_decompress_part(stored, 0, directory, (size_t)start.size, error));
    const kf_image model = {
        .compression = KF_COMPRESSION_ZSTD, .offset = stored.offset, .stored_size = stored_size};
    uint64_t raw_end;
    return read_directory(kf_range_of(&start), raw_size, model, contents, &raw_end, error);
}

kf_status kf_bundle_read(kf_range range, uint64_t *offset, kf_module model, kf_contents *contents,
                         kf_error *error) {
    kf_range rest;
    uint8_t magic[4];
    KF_TRY(kf_slice(range, *offset, range.size - *offset, "a bundle", &rest, error));
    KF_TRY(kf_read_start(rest, magic, sizeof magic, error));
    model.format = KF_FORMAT_BUNDLE;
    model.offset = rest.offset;
    KF_TRY(kf_contents_add_module(contents, model, error));
    uint64_t size = 0;
    const kf_status status =
        memcmp(magic, KF_COMPRESSED_BUNDLE_MAGIC, sizeof magic) == 0
            ? read_compressed(rest, contents, &size, error)
            : read_directory(rest, rest.size, (kf_image){.offset = rest.offset}, contents, &size, error);
    if (status != KF_OK || contents->modules.items[contents->modules.count - 1].image_count == 0)
        kf_contents_drop_module(contents);
    *offset += size;
    return status;
}

kf_status kf_bundle_read_all(kf_range range, kf_module model, kf_contents *contents, kf_error *error) {
    uint64_t at = 0;
    KF_TRY(kf_skip_padding(range, &at, error));
    while (at < range.size) {
        KF_TRY(kf_bundle_read(range, &at, model, contents, error));
        KF_TRY(kf_skip_padding(range, &at, error));
    }
    return KF_OK;
}
