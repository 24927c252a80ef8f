#include "scan/visit.h"

#include "base/pattern.h"
#include "scan/images.h"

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

static bool is_git_lfs_pointer(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "version https://git-lfs") ||
           KF_STARTS_WITH(stream, KF_BYTE_ORDER_MARK "version https://git-lfs");
}

static bool is_makeself(const kf_stream *stream) {
    return KF_STARTS_WITH(stream, "#!/bin/sh\n# This script was generated using Makeself");
}

kf_status kf_pass_over(kf_scan_context *at, const kf_stream *stream, kf_error *error) {
    /* An import library names each member after its DLL, and other members are indexes or resources. */
    if (at->library) {
        kf_scan_count_file(at);
        return KF_OK;
    }
    if ((is_git_lfs_pointer(stream) && (at->named || kf_may_be_code_by_name(at->path))) ||
        is_makeself(stream)) {
        at->matters = at->matters || !at->is_test_data;
        return KF_FAIL(error, KF_ERROR_DAMAGED, "%s",
                       is_makeself(stream)
                           ? "it is a makeself archive whose payload is missing, encoded or encrypted"
                           : "it is text: Git LFS has not fetched the file");
    }
    const bool is_text = !memchr(stream->start, 0, stream->start_size);
    const bool as_binary = kf_is_named_as_binary(at->path);
    const bool as_archive = kf_is_named_as_archive(at->path);
    if (stream->start_size == 0 &&
        (at->named || ((as_binary || as_archive) && !is_placeholder(kf_file_name(at->path)))))
        return KF_FAIL(error, KF_ERROR_DAMAGED, "it is empty");
    /* Linker scripts have the names of libraries, and README.deb is no package. */
    if (is_text && at->named && (as_binary || kf_is_named_as_package(at->path)))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is text, not a binary or an archive");
    /* Its magic lies past the bytes that were peeked at. */
    if (!is_text && kf_pattern_matches("*.iso", at->path))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED,
                       "it is a disc image, which kernfit does not read; unpack it first");
    if (!is_text &&
        (at->named || (as_archive && !kf_is_blank(stream)) || (as_binary && !is_foreign_binary(stream))))
        return KF_FAIL(error, KF_ERROR_UNSUPPORTED, "it is in no format that kernfit reads");
    if (at->layer && !kf_is_blank(stream))
        at->layer->is_unreadable = true;
    kf_scan_count_file(at);
    return KF_OK;
}
