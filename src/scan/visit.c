/* Sends each file or member to its reader. */
#include "scan/scan_context.h"

#include "base/limits.h"
#include "base/pattern.h"
#include "formats/binary.h"
#include "formats/loose_cubins.h"
#include "scan/ar.h"
#include "scan/inflate.h"
#include "scan/layers.h"
#include "scan/parallel_search.h"
#include "scan/sieve.h"
#include "scan/unpack.h"
#include "scan/xz.h"
#include "scan/zip.h"
#include "scan/zstd_frames.h"
#include "support/names.h"

#include <stdlib.h>
#include <string.h>

static kf_status visit_range(const kf_scan_context *place, kf_range range, kf_error *error) {
    kf_scanner *scanner = place->scanner;
    kf_binary *binary;
    KF_TRY(kf_binary_from_range(range, place->path, &binary, error));
    kf_status status = scanner->inputs->deep ? kf_binary_add_loose_cubins(binary, range, error) : KF_OK;
    const size_t serial = status == KF_OK ? kf_scan_count_file(place) : 0;
    if (status == KF_OK && binary->contents.modules.count) {
        kf_file file = {.path = strdup(place->path),
                        .input = place->input,
                        .member_size = place->member_size,
                        .serial = serial};
        status = file.path ? scanner->handler.handle(scanner->handler.context, &scanner->workers, binary,
                                                     &file, error)
                           : KF_FAIL_MEMORY(error);
        if (status == KF_OK)
            status = kf_findings_add_file(place->findings, &file, error);
        kf_file_free(&file, place->findings->setup_count);
    }
    kf_binary_close(binary);
    return status;
}

static kf_status visit_binary(const kf_scan_context *place, kf_stream *stream, kf_error *error) {
    kf_scanner *scanner = place->scanner;
    if (!stream->pull) {
        scanner->bytes_read += stream->range.size;
        return visit_range(place, stream->range, error);
    }
    kf_sifted sifted = {.samples.held_by_all = &scanner->sample_bytes};
    const bool whole = scanner->handler.payloads == KF_PAYLOADS_WHOLE || scanner->inputs->deep;
    kf_status status = kf_sieve(stream, whole, &sifted, error);
    if (status == KF_OK)
        status = visit_range(place, kf_range_of(&sifted.source), error);
    kf_sifted_free(&sifted);
    return status;
}

static kf_status visit_gzip(const kf_scan_context *place, kf_stream *stream, kf_error *error) {
    kf_stream inflated = {.pull = kf_pull_inflated, .context = kf_inflater_new(stream, true)};
    if (!inflated.context)
        return KF_FAIL_MEMORY(error);
    const kf_status status = kf_visit_member(place, NULL, &inflated, error);
    free(inflated.context);
    return status;
}

static kf_status keep_record(const kf_scan_context *place, kf_stream *stream, kf_error *error) {
    kf_text text = {0};
    const kf_status status = kf_stream_read_text(stream, &text, error);
    if (status != KF_OK) {
        kf_text_free(&text);
        return status;
    }
    kf_record record = {strdup(place->path), kf_text_take(&text), place->input};
    return kf_findings_add_record(place->findings, &record, error);
}

/* Mach-O, and ELF for a big-endian processor: no GPU toolkit in use writes them. */
static bool is_foreign_binary(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "\xcf\xfa\xed\xfe") || KF_STARTS_WITH(stream, "\xce\xfa\xed\xfe") ||
           KF_STARTS_WITH(stream, "\xca\xfe\xba\xbe") || KF_STARTS_WITH(stream, "\0asm") ||
           KF_STARTS_WITH(stream, "\177ELF");
}

/* A container is given empty files in place of the host's driver, and a layer marks what it deletes. */
static bool is_placeholder(const char *name) {
    return kf_pattern_matches("libcuda.so*", name) || kf_pattern_matches("libcudadebugger.*", name) ||
           kf_pattern_matches("lib*nvidia*", name) || kf_pattern_matches("libnvcuvid.*", name) ||
           kf_pattern_matches("libnvoptix.*", name) || kf_pattern_matches(".wh.*", name);
}

/* It has the path of its package. */
static bool is_payload_of_package(const kf_scan_context *place) {
    return place->matters && place->depth &&
           (kf_pattern_matches("*.rpm", place->path) || kf_pattern_matches("*.deb", place->path));
}

/* A tar file with no members is all zeros. */
static bool is_blank(const kf_stream *stream) {
    for (size_t i = 0; i < stream->start_size; i++)
        if (stream->start[i])
            return false;
    return true;
}

/* A file of no known format passes in silence only where nothing says that it should be a binary. Among
 * libraries that are found, text is a linker script. */
static kf_status pass_over(const kf_scan_context *place, const kf_stream *stream, kf_error *error) {
    const bool is_text = !memchr(stream->start, 0, stream->start_size);
    const bool as_binary = kf_is_named_as_binary(place->path);
    if (as_binary && KF_STARTS_WITH(stream, "version https://git-lfs"))
        return KF_FAIL(error, KF_ERROR_DAMAGED, "it is text: Git LFS has not fetched the file");
    if (stream->start_size == 0 &&
        (place->named || (as_binary && !is_placeholder(kf_file_name(place->path)))))
        return KF_FAIL(error, KF_ERROR_DAMAGED, "it is empty");
    if (place->named && is_text && (as_binary || kf_is_named_as_package(place->path)))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is text, not a binary or an archive");
    if (!is_text && (place->named || (is_payload_of_package(place) && !is_blank(stream)) ||
                     (as_binary && !is_foreign_binary(stream))))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is in no format that kernfit reads");
    if (place->layer && !is_blank(stream))
        kf_layer_note_unreadable(place->layer);
    kf_scan_count_file(place);
    return KF_OK;
}

typedef kf_status reader(const kf_scan_context *place, kf_stream *stream, kf_error *error);

static reader *reader_of_archive(const kf_stream *stream) {
    if (KF_STARTS_WITH(stream, KF_GZIP_MAGIC) && kf_can_inflate())
        return visit_gzip;
    if (kf_is_xz(stream))
        return kf_visit_xz;
    if (kf_is_zstd(stream))
        return kf_visit_zstd;
    if (kf_is_ar(stream))
        return kf_visit_ar;
    if (kf_is_zip(stream))
        return kf_visit_zip;
    return kf_can_unpack(stream) ? kf_unpack : NULL;
}

static kf_status dispatch(kf_scan_context *place, kf_stream *stream, kf_error *error) {
    const kf_inputs *inputs = place->scanner->inputs;
    if (kf_pattern_matches("*.dist-info/RECORD", place->path))
        return keep_record(place, stream, error);
    bool matches;
    KF_TRY(kf_path_matches(&inputs->exclude, place->path + place->filtered_from, &matches, error));
    if (matches)
        return KF_OK;
    if (stream->start_size == 0)
        KF_TRY(kf_stream_peek(stream, error));
    reader *read_archive = reader_of_archive(stream);
    if (read_archive && place->depth == KF_MAX_NESTING)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it is past the limit of %d nested archives", KF_MAX_NESTING);
    if (read_archive)
        return read_archive(place, stream, error);
    KF_TRY(kf_path_matches(&inputs->include, place->path + place->filtered_from, &matches, error));
    if (inputs->include.count && !matches)
        return KF_OK;
    /* Comments may fill the start, and nothing else tells such PTX from C. */
    const bool may_be_ptx = KF_STARTS_WITH(stream, "/") && kf_pattern_matches("*.ptx", place->path);
    if (kf_identify(stream->start, stream->start_size) == KF_FORMAT_UNKNOWN && !may_be_ptx)
        return pass_over(place, stream, error);
    place->matters = place->matters || !kf_is_test_data(place->path + place->filtered_from) ||
                     kf_is_named_as_binary(place->path);
    return visit_binary(place, stream, error);
}

kf_status kf_visit(kf_scan_context place, kf_stream *stream, kf_error *error) {
    const char *own_path = place.path + place.filtered_from;
    place.matters = place.matters || (!kf_is_test_data(own_path) &&
                                      (kf_is_named_as_package(own_path) || kf_is_named_as_binary(own_path)));
    kf_error cause;
    kf_status status = dispatch(&place, stream, &cause);
    /* Packages hold broken archives to test with, and data that only starts like an archive. */
    const bool is_bad_data = status == KF_ERROR_DAMAGED || status == KF_ERROR_UNSUPPORTED;
    if (is_bad_data && !place.matters && !(place.in_package && stream->failed))
        status = KF_OK;
    /* Checksums come last. */
    if (status == KF_OK && (place.matters || place.in_package))
        status = kf_stream_skip(stream, UINT64_MAX, &cause);
    if (status == KF_OK)
        return KF_OK;
    if (place.depth && kf_scan_allows(&place, 0, NULL) != KF_OK)
        return KF_FAIL(error, status, "%s", cause.message);
    return kf_scan_report(&place, cause.message, error);
}

typedef struct meter {
    const kf_scan_context *place;
    kf_pull *pull;
    void *context;
} meter;

static kf_status pull_metered(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    const meter *metered = context;
    KF_TRY(metered->pull(metered->context, out, size, got, error));
    return kf_scan_count_unpacked(metered->place, *got, error);
}

/* The parts of a .conda and a .deb. Users know their files by the paths inside the one with the data. */
static bool is_payload(const char *name) {
    return !strchr(name, '/') &&
           (kf_pattern_matches("pkg-*.tar.zst", name) || kf_pattern_matches("data.tar*", name));
}

kf_status kf_visit_member(const kf_scan_context *archive, const char *name, kf_stream *stream,
                          kf_error *error) {
    kf_scan_context place = *archive;
    place.depth++;
    place.is_static_library = false;
    place.member_size = 0;
    char *path = NULL;
    if (name) {
        name = kf_member_name(name);
        KF_TRY(kf_require_short_name(name, error));
        place.named = false;
        if (!strchr(name, '/') && kf_pattern_matches("info-*.tar.zst", name))
            return KF_OK; /* conda's recipe and tests, which are not installed */
        place.in_package = archive->matters;
        place.matters = archive->matters && (is_payload(name) || place.layer);
        if (!is_payload(name))
            place.path = path = kf_join_path(archive->path, name);
        if (path && archive->is_static_library)
            place.member_size = strlen(name) + 1;
        if (!place.path)
            return KF_FAIL_MEMORY(error);
    }
    meter metered = {archive, stream->pull, stream->context};
    if (stream->pull) {
        stream->pull = pull_metered;
        stream->context = &metered;
    }
    const kf_status status = kf_visit(place, stream, error);
    stream->pull = metered.pull;
    stream->context = metered.context;
    free(path);
    return status;
}

kf_status kf_visit_file(kf_scan_context place, const char *path, kf_error *error) {
    kf_source source;
    kf_error cause;
    if (kf_source_open(path, &source, &cause) != KF_OK)
        return kf_scan_report(&place, cause.message, error);
    source.fast_search = kf_search_on_all_cores;
    source.fast_search_context = &place.scanner->workers;
    kf_stream stream = kf_stream_of_range(kf_range_of(&source));
    kf_expansion expansion = {0, &stream};
    place.expansion = &expansion;
    const kf_status status = kf_visit(place, &stream, error);
    kf_source_close(&source);
    return status;
}
