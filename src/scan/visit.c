#include "scan/visit.h"

#include "archive/layers.h"
#include "archive/spill.h"
#include "base/limits.h"
#include "base/pattern.h"
#include "formats/binary.h"
#include "formats/loose_cubins.h"
#include "scan/members.h"
#include "scan/parallel_search.h"
#include "scan/static_library.h"

#include <stdlib.h>
#include <string.h>

static kf_status visit_binary(const kf_scan_context *at, kf_range range, kf_error *error) {
    kf_scanner *scanner = at->scanner;
    kf_object found = {0};
    KF_TRY(kf_binary_from_range(range, at->path, &found.binary, error));
    kf_status status = scanner->inputs->deep ? kf_binary_add_loose_cubins(found.binary, range, error) : KF_OK;
    if (status == KF_OK && found.binary->contents.modules.count) {
        found.file = kf_scan_new_file(at);
        return at->library ? kf_static_library_add(at->library, found, error)
                           : kf_hand_over(at, found, error);
    }
    if (status == KF_OK)
        kf_scan_count_file(at);
    kf_binary_close(found.binary);
    return status;
}

/* Reads a binary if `format` is NULL. */
static kf_status visit_whole(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                             kf_error *error) {
    return format ? kf_visit_members(at, format, stream, error) : visit_binary(at, stream->range, error);
}

static kf_status visit_as_file(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                               kf_error *error) {
    if (!stream->pull) {
        at->scanner->bytes_read += format ? 0 : stream->range.size;
        return visit_whole(at, format, stream, error);
    }
    kf_spill spill;
    kf_status status = kf_spill_stream(stream, &at->scanner->workers, &spill, error);
    spill.source.fast_search = kf_search_on_all_cores;
    spill.source.fast_search_context = &at->scanner->workers;
    kf_stream file = kf_stream_of_range(kf_range_of(&spill.source));
    if (status == KF_OK)
        status = kf_stream_peek(&file, error);
    if (status == KF_OK)
        status = visit_whole(at, format, &file, error);
    kf_spill_free(&spill);
    return status;
}

static kf_status keep_record(const kf_scan_context *at, kf_stream *stream, kf_error *error) {
    kf_text text = {0};
    const kf_status status = kf_stream_read_text(stream, &text, error);
    if (status != KF_OK) {
        kf_text_free(&text);
        return status;
    }
    kf_record record = {strdup(at->path), kf_text_take(&text), at->input};
    return kf_findings_add_record(at->findings, &record, error);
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

/* The compressed contents of a package have no name of their own, and so have the package's path. */
static bool is_payload_of_package(const kf_scan_context *at) {
    return at->matters && at->depth &&
           (kf_pattern_matches("*.rpm", at->path) || kf_pattern_matches("*.deb", at->path));
}

/* A tar file with no members is all zeros. */
static bool is_blank(const kf_stream *stream) {
    for (size_t i = 0; i < stream->start_size; i++)
        if (stream->start[i])
            return false;
    return true;
}

/* A file of no known format is an error if its name or place says that it should be a binary. Text with a
 * library's name is taken to be a linker script, unless the user named it. */
static kf_status pass_over(const kf_scan_context *at, const kf_stream *stream, kf_error *error) {
    const bool is_text = !memchr(stream->start, 0, stream->start_size);
    const bool as_binary = kf_is_named_as_binary(at->path);
    if (as_binary && KF_STARTS_WITH(stream, "version https://git-lfs"))
        return KF_FAIL(error, KF_ERROR_DAMAGED, "it is text: Git LFS has not fetched the file");
    if (stream->start_size == 0 && (at->named || (as_binary && !is_placeholder(kf_file_name(at->path)))))
        return KF_FAIL(error, KF_ERROR_DAMAGED, "it is empty");
    if (at->named && is_text && (as_binary || kf_is_named_as_package(at->path)))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is text, not a binary or an archive");
    if (!is_text && (at->named || (is_payload_of_package(at) && !is_blank(stream)) ||
                     (as_binary && !is_foreign_binary(stream))))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is in no format that kernfit reads");
    if (at->layer && !is_blank(stream))
        at->layer->unreadable = true;
    kf_scan_count_file(at);
    return KF_OK;
}

static kf_status visit_archive(const kf_scan_context *at, const kf_archive_format *format, kf_stream *stream,
                               kf_error *error) {
    if (at->depth == KF_MAX_NESTING)
        return KF_FAIL(error, KF_ERROR_LIMIT, "it is past the limit of %d nested archives", KF_MAX_NESTING);
    /* A library's objects are judged together, and only a zip file's directory shows its links. */
    const bool needs_file = format->kind == KF_ARCHIVE_LIBRARY ||
                            (format->kind == KF_ARCHIVE_ZIP && kf_has_patterns(at->scanner->inputs));
    return (needs_file ? visit_as_file : kf_visit_members)(at, format, stream, error);
}

static kf_status dispatch(kf_scan_context *at, kf_stream *stream, kf_error *error) {
    const kf_inputs *inputs = at->scanner->inputs;
    const char *own_path = at->path + at->filtered_from;
    if (kf_pattern_matches("*.dist-info/RECORD", at->path))
        return keep_record(at, stream, error);
    KF_TRY(kf_path_matches(&inputs->exclude, own_path, &at->excluded, error));
    at->filtered_out = at->excluded;
    if (at->filtered_out && !at->may_be_linked)
        return KF_OK;
    if (stream->start_size == 0)
        KF_TRY(kf_stream_peek(stream, error));
    const kf_archive_format *format = kf_archive_format_of(stream);
    if (format)
        return visit_archive(at, format, stream, error);
    bool wanted;
    KF_TRY(kf_name_is_wanted(inputs, own_path, &wanted, error));
    at->filtered_out = !wanted;
    if (at->filtered_out && !at->may_be_linked)
        return KF_OK;
    /* Comments may fill the start of PTX, and then only its name tells it from C. */
    const bool may_be_ptx = KF_STARTS_WITH(stream, "/") && kf_pattern_matches("*.ptx", at->path);
    if (kf_identify(stream->start, stream->start_size) == KF_FORMAT_UNKNOWN && !may_be_ptx)
        return pass_over(at, stream, error);
    at->matters = at->matters || !kf_is_test_data(own_path) || kf_is_named_as_binary(at->path);
    return visit_as_file(at, NULL, stream, error);
}

kf_status kf_visit(kf_scan_context at, kf_stream *stream, kf_error *error) {
    const char *own_path = at.path + at.filtered_from;
    at.matters = at.matters || (!kf_is_test_data(own_path) &&
                                (kf_is_named_as_package(own_path) || kf_is_named_as_binary(own_path)));
    const bool archive_is_excluded = at.excluded;
    kf_error cause;
    kf_status status = dispatch(&at, stream, &cause);
    /* Packages hold broken archives to test with, and data that only starts like an archive. */
    const bool is_bad_data = status == KF_ERROR_DAMAGED || status == KF_ERROR_UNSUPPORTED;
    if (is_bad_data && !at.matters && !(at.in_package && stream->failed))
        status = KF_OK;
    /* A checksum is verified only once the stream has been read to its end. */
    const bool was_read = !at.filtered_out || at.may_be_linked;
    if (was_read && (at.matters || at.in_package) && (status == KF_OK || at.filtered_out)) {
        const kf_status skipped = kf_stream_skip(stream, UINT64_MAX, status == KF_OK ? &cause : NULL);
        status = status == KF_OK ? skipped : status;
    }
    if (status == KF_OK)
        return KF_OK;
    if (at.depth && at.excluded == archive_is_excluded && kf_scan_allows(&at, 0, NULL) != KF_OK)
        return KF_FAIL(error, status, "%s", cause.message);
    return kf_scan_report(&at, cause.message, error);
}

kf_status kf_visit_file(kf_scan_context at, const char *path, kf_error *error) {
    kf_source source;
    kf_error cause;
    if (kf_source_open(path, &source, &cause) != KF_OK)
        return kf_scan_report(&at, cause.message, error);
    source.fast_search = kf_search_on_all_cores;
    source.fast_search_context = &at.scanner->workers;
    kf_stream stream = kf_stream_of_range(kf_range_of(&source));
    kf_expansion expansion = {.packed = &stream};
    at.expansion = &expansion;
    const kf_status status = kf_visit(at, &stream, error);
    kf_source_close(&source);
    return status;
}
