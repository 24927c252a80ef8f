#include "scan/scan_context.h"

#include "base/limits.h"

#include <inttypes.h>
#include <string.h>

static void show_progress(kf_scanner *scanner) {
    if (scanner->inputs->progress && pthread_mutex_trylock(&scanner->progress_lock) == 0) {
        scanner->inputs->progress(scanner->files_seen, scanner->bytes_read);
        pthread_mutex_unlock(&scanner->progress_lock);
    }
}

void kf_scan_count_file(const kf_scan_context *at) {
    at->scanner->files_seen += !at->filtered_out;
    show_progress(at->scanner);
}

kf_file kf_scan_new_file(const kf_scan_context *at) {
    kf_scan_count_file(at);
    return (kf_file){.path = at->path,
                     .input = at->input,
                     .member_size = at->member_size,
                     .identity = at->depth || !at->place.tree
                                     ? (kf_identity){0}
                                     : kf_tree_stat(at->place.tree, at->place.path).identity,
                     .serial = at->scanner->next_serial++,
                     .filtered_out = at->filtered_out};
}

void kf_scan_report(const kf_scan_context *at, const char *message) {
    kf_file file = kf_scan_new_file(at);
    file.error = message;
    kf_harvest_add_file(at->findings, &file);
}

kf_status kf_scan_allows(const kf_scan_context *at, uint64_t more, kf_error *error) {
    const kf_stream *packed = at->expansion->packed;
    /* A pipe's size is what has come through it. */
    const uint64_t size = packed->pull ? packed->position : packed->range.size;
    const uint64_t allowed = KF_MAX_EXPANSION_BASE + size * KF_MAX_EXPANSION;
    if (more <= allowed && at->expansion->unpacked[kf_counts_apart(at)] <= allowed - more)
        return KF_OK;
    return KF_FAIL(error, KF_ERROR_LIMIT,
                   "it unpacks to more than the limit of %" PRIu64 " MiB plus %d times its size",
                   KF_MAX_EXPANSION_BASE / KF_MIB, KF_MAX_EXPANSION);
}

kf_status kf_scan_count_unpacked(const kf_scan_context *at, uint64_t bytes, kf_error *error) {
    at->expansion->unpacked[kf_counts_apart(at)] += bytes;
    at->scanner->bytes_read += bytes;
    show_progress(at->scanner);
    return kf_scan_allows(at, 0, error);
}

kf_status kf_scan_file(kf_scan_context at, kf_visit_function *visit, kf_error *error) {
    kf_source source;
    kf_error cause;
    if (kf_tree_open(at.place.tree, at.place.path, &source, &cause) != KF_OK) {
        kf_scan_report(&at, cause.message);
        return KF_OK;
    }
    if (!source.fast_search) {
        source.fast_search = kf_search_on_all_cores;
        source.fast_search_context = &at.scanner->workers;
    }
    kf_stream stream = kf_stream_of_range(kf_range_of(&source));
    kf_expansion expansion = {.packed = &stream};
    at.expansion = &expansion;
    const kf_status status = visit(at, &stream, error);
    kf_source_close(&source);
    return status;
}

typedef struct meter {
    const kf_scan_context *archive;
    kf_stream *data;
} meter;

static kf_status pull_metered(void *context, void *out, size_t size, size_t *got, kf_error *error) {
    const meter *metered = context;
    KF_TRY(kf_stream_read(metered->data, out, size, got, error));
    return kf_scan_count_unpacked(metered->archive, *got, error);
}

kf_status kf_visit_metered(const kf_scan_context *archive, kf_scan_context at, kf_stream *data,
                           kf_visit_function *visit, kf_error *error) {
    kf_stream stream = {.pull = pull_metered, .context = &(meter){archive, data}};
    return visit(at, data->pull ? &stream : data, error);
}
