#include "formats/hosts.h"

#include "base/limits.h"
#include "formats/decompress.h"
#include "formats/elf.h"
#include "formats/identify.h"
#include "formats/image.h"

#include <stdlib.h>
#include <string.h>

#define GZIP_MAGIC "\x1f\x8b\x08"

enum { FIRST_GUNZIP = 4096, GROWTH = 8 };

/* Each describes the cubin at the start of `rest`, and adds what it had to read to `*effort`. */
typedef kf_status describer(kf_range rest, kf_image *image, uint64_t *effort, kf_error *error);

static bool parse_cubin_header(const uint8_t *bytes, kf_elf_header *header) {
    return kf_elf_parse_header(bytes, header) && header->machine == KF_EM_CUDA;
}

/* The device's own types of section only state a size where they describe its memory. */
static bool takes_space(const kf_elf_section *section) {
    return section->type != KF_SHT_NOBITS &&
           (section->type < KF_SHT_LOPROC || !(section->flags & KF_SHF_ALLOC));
}

static kf_status describe_plain(kf_range rest, kf_image *image, uint64_t *effort, kf_error *error) {
    uint8_t bytes[KF_ELF_HEADER_SIZE];
    kf_elf_header header;
    KF_TRY(kf_read(rest, 0, bytes, sizeof bytes, "an ELF header", error));
    if (!parse_cubin_header(bytes, &header))
        return KF_ERROR_DAMAGED;
    uint64_t size = KF_MAX(header.sections_offset + (uint64_t)header.section_count * header.section_size,
                           header.segments_offset + (uint64_t)header.segment_count * header.segment_size);
    /* ptxas writes both tables last, but CUPTI has cubins in which they come first. */
    kf_elf elf;
    const kf_status status = kf_elf_open(rest, &elf, error);
    for (size_t i = 0; i < elf.section_count; i++)
        if (takes_space(&elf.sections[i]))
            size = KF_MAX(size, elf.sections[i].offset + elf.sections[i].size);
    *effort += elf.section_count * header.section_size + elf.names.size;
    kf_elf_close(&elf);
    KF_TRY(status);
    kf_range cubin;
    KF_TRY(kf_slice(rest, 0, size, "a cubin", &cubin, error));
    *effort += size;
    return kf_image_describe(cubin, image, error);
}

static kf_status describe_compressed(kf_range rest, kf_image *image, uint64_t *effort, kf_error *error) {
    uint8_t bytes[KF_ELF_HEADER_SIZE];
    kf_elf_header header;
    KF_TRY(kf_read_start(rest, bytes, sizeof bytes, error));
    const uint64_t size = kf_zstd_content_size(bytes, sizeof bytes);
    if (size < sizeof bytes || size > KF_MAX_IMAGE_BYTES)
        return KF_ERROR_DAMAGED;
    rest.size = KF_MIN(rest.size, 2 * size); /* no frame grows by more */
    *effort += KF_WINDOW_SIZE;
    KF_TRY(kf_decompress_part(rest, 0, bytes, sizeof bytes, error));
    if (!parse_cubin_header(bytes, &header))
        return KF_ERROR_DAMAGED;
    *effort += size;
    kf_range frame = rest;
    KF_TRY(kf_zstd_frame_size(rest, &frame.size, error));
    uint8_t *cubin = malloc((size_t)size);
    const kf_source decompressed = kf_source_of_memory(cubin, (size_t)size);
    kf_status status =
        cubin ? kf_decompress(KF_COMPRESSION_ZSTD, frame, cubin, (size_t)size, error) : KF_FAIL_MEMORY(error);
    if (status == KF_OK)
        status = kf_image_describe(kf_range_of(&decompressed), image, error);
    free(cubin);
    image->compression = KF_COMPRESSION_ZSTD;
    image->offset = frame.offset;
    image->stored_size = frame.size;
    return status;
}

static kf_status describe_gunzipped(const kf_view *bytes, kf_image *image, kf_error *error) {
    const kf_source decompressed = kf_source_of_memory(bytes->bytes, bytes->size);
    KF_TRY(kf_image_describe(kf_range_of(&decompressed), image, error));
    return image->target.kind != KF_CODE_PTX || kf_ptx_module_size(bytes, &(size_t){0}) ? KF_OK
                                                                                        : KF_ERROR_DAMAGED;
}

/* gzip states the size only at the end, so this starts again with more room until the stream ends. */
static kf_status describe_gzipped(kf_range rest, kf_image *image, uint64_t *effort, kf_error *error) {
    kf_gunzipped result = {0};
    kf_status status = KF_OK;
    for (size_t room = FIRST_GUNZIP; status == KF_OK && !result.ended;
         room = KF_MIN(room * GROWTH, KF_MAX_IMAGE_BYTES)) {
        uint8_t *bytes = malloc(room);
        status = bytes ? rest.source->gunzip(rest, bytes, room, &result, error) : KF_FAIL_MEMORY(error);
        *effort += FIRST_GUNZIP + result.size + result.consumed;
        const kf_format format =
            status == KF_OK ? kf_identify(bytes, KF_MIN(result.size, KF_IDENTIFY_SIZE)) : KF_FORMAT_UNKNOWN;
        if (status == KF_OK &&
            ((format != KF_FORMAT_PTX && format != KF_FORMAT_CUBIN) || result.size == KF_MAX_IMAGE_BYTES))
            status = KF_ERROR_DAMAGED;
        if (status == KF_OK && result.ended)
            status = describe_gunzipped(&(kf_view){bytes, result.size, NULL}, image, error);
        free(bytes);
    }
    image->compression = KF_COMPRESSION_GZIP;
    image->offset = rest.offset;
    image->stored_size = result.consumed;
    return status;
}

typedef struct search {
    kf_contents *contents;
    uint64_t effort, allowed_effort;
} search;

static kf_status search_window(search *state, kf_window *window, const char *magic, describer *describe,
                               kf_error *error) {
    const kf_range range = window->range;
    for (uint64_t at = 0;;) {
        KF_TRY(kf_window_find(window, &at, magic, strlen(magic), error));
        if (at == range.size)
            return KF_OK;
        if (state->effort > state->allowed_effort)
            return KF_FAIL(error, KF_ERROR_LIMIT,
                           "its loose cubins are past the limit for a file of its size");
        kf_image image = {0};
        const kf_status status = describe((kf_range){range.source, range.offset + at, range.size - at},
                                          &image, &state->effort, error);
        if (status == KF_ERROR_MEMORY || status == KF_ERROR_IO)
            return status;
        if (status != KF_OK || (image.target.kind != KF_CODE_SASS && image.target.kind != KF_CODE_PTX)) {
            at++;
            continue;
        }
        const kf_module module = {.format =
                                      image.target.kind == KF_CODE_PTX ? KF_FORMAT_PTX : KF_FORMAT_CUBIN,
                                  .role = KF_ROLE_UNREGISTERED,
                                  .offset = image.offset};
        KF_TRY(kf_contents_add_module(state->contents, module, error));
        KF_TRY(kf_contents_add_image(state->contents, image, error));
        at += image.stored_size;
    }
}

/* Searches what lies between the images found so far. */
static kf_status search_gaps(search *state, kf_range file, const char *magic, describer *describe,
                             kf_error *error) {
    const size_t known = state->contents->images.count;
    uint64_t from = file.offset;
    for (size_t i = 0; i <= known; i++) {
        const kf_image next =
            i < known ? state->contents->images.items[i] : (kf_image){.offset = file.offset + file.size};
        kf_window window = {.range = {file.source, from, next.offset - KF_MIN(from, next.offset)}};
        const kf_status status = search_window(state, &window, magic, describe, error);
        kf_window_close(&window);
        KF_TRY(status);
        from = KF_MAX(from, next.offset + next.stored_size);
    }
    return kf_contents_sort(state->contents, error);
}

kf_status kf_binary_add_loose_cubins(kf_binary *binary, kf_range file, kf_error *error) {
    if (!kf_is_host_format(binary->contents.info.format))
        return KF_OK;
    kf_binary_forget_summaries(binary);
    search state = {&binary->contents, 0, KF_MAX_EXPANSION_BASE + file.size * KF_MAX_EXPANSION};
    /* Frames first: one that did not shrink shows its cubin's header too. */
    KF_TRY(search_gaps(&state, file, KF_ZSTD_MAGIC, describe_compressed, error));
    if (file.source->gunzip)
        KF_TRY(search_gaps(&state, file, GZIP_MAGIC, describe_gzipped, error));
    KF_TRY(search_gaps(&state, file, KF_ELF_MAGIC, describe_plain, error));
    return kf_binary_finish(binary, error);
}
