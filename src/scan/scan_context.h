/* Where a scan stands: at a file, or at a member some archives deep. */
#ifndef KF_SCAN_SCAN_CONTEXT_H
#define KF_SCAN_SCAN_CONTEXT_H

#include "scan/findings.h"
#include "scan/scan.h"
#include "scan/stream.h"

/* What all places share. */
typedef struct kf_scanner {
    const kf_inputs *inputs;
    kf_handler handler;
    kf_workers workers;
    atomic_size_t files_seen, sample_bytes;
    atomic_uint_least64_t bytes_read;
    pthread_mutex_t progress_lock;
} kf_scanner;

/* How much one file has grown by unpacking. */
typedef struct kf_expansion {
    atomic_uint_least64_t unpacked;
    const kf_stream *packed;
} kf_expansion;

typedef struct kf_scan_context {
    kf_scanner *scanner;
    kf_findings *findings;
    kf_expansion *expansion;
    const char *path;
    size_t filtered_from; /* the start of the part of `path` that --include and --exclude see */
    size_t input;
    size_t member_size; /* see kf_file */
    int depth;
    bool is_static_library;
    bool named;             /* by the user */
    bool matters;           /* its damage is an error: it is named, or a binary, or a package */
    bool in_package;        /* a member of an archive that matters */
    struct kf_layer *layer; /* takes note of this archive's members, if it may be a layer; else NULL */
} kf_scan_context;

/* Recognises and reads what `stream` holds. Trouble with it becomes a file with an error, so that this
 * fails only when memory runs out for that. */
kf_status kf_visit(kf_scan_context place, kf_stream *stream, kf_error *error);

/* The same for a member of the archive at `archive`, whose bytes count towards the archive's limit when
 * they are unpacked. KF_ERROR_LIMIT says that the archive is past it. */
kf_status kf_visit_member(const kf_scan_context *archive, const char *name, kf_stream *stream,
                          kf_error *error);

/* The same for the file on disk at `path`, whatever the place calls it. */
kf_status kf_visit_file(kf_scan_context place, const char *path, kf_error *error);

/* Adds a file with an error. */
kf_status kf_scan_report(const kf_scan_context *place, const char *message, kf_error *error);

/* Fails when `more` bytes would take the file past the limit on unpacking. */
kf_status kf_scan_allows(const kf_scan_context *place, uint64_t more, kf_error *error);

/* Counts bytes as unpacked, for that limit and for the progress shown. */
kf_status kf_scan_count_unpacked(const kf_scan_context *place, uint64_t bytes, kf_error *error);

/* Counts a file as read, and gives its serial number. */
size_t kf_scan_count_file(const kf_scan_context *place);

#endif
